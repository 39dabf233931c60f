# Rscript dss_sheet.R SHEET OUTPUT [FORMULA TERM]: DSS's DMRs from a sheet of tables in its layout, with smoothing.
# Two groups are called at its default, p < 1e-5. With a formula, its multi-factor test of TERM is called there too.
suppressMessages(library(DSS))
arguments <- commandArgs(trailingOnly = TRUE)
sheet <- read.csv(arguments[1], stringsAsFactors = TRUE)
names <- as.character(sheet$sample)
data <- makeBSseqData(lapply(file.path(dirname(arguments[1]), sheet$file), read.delim), names)
if (is.na(arguments[3]) || arguments[3] == "") {
  is_control <- sheet$group == "control"
  tests <- DMLtest(data, names[!is_control], names[is_control], smoothing = TRUE, ncores = 1)
} else {
  fit <- DMLfit.multiFactor(data, sheet, as.formula(arguments[3]), smoothing = TRUE)
  tests <- DMLtest.multiFactor(fit, term = arguments[4])
}
dmrs <- suppressWarnings(callDMR(tests, p.threshold = 1e-5))
found <- data.frame(chrom = as.character(dmrs$chr), start = dmrs$start - 1, end = dmrs$end + 1)
write.table(found, arguments[2], sep = "\t", row.names = FALSE, quote = FALSE)
