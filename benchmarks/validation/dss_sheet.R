# Rscript dss_sheet.R SHEET OUTPUT [FORMULA TERM]: DSS's DMRs from a sheet of tables in its layout, with smoothing.
# With a formula, that is its multi-factor test of TERM. DMRs are called at its default, p < 1e-5, and two more.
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
  columns <- which(attr(fit$X, "assign") == match(arguments[4], attr(terms(fit$formula), "term.labels")))
  # Its test of a whole term stops at sites without an estimate, so a single column is tested as a coefficient.
  tests <- if (length(columns) == 1) DMLtest.multiFactor(fit, coef = columns) else DMLtest.multiFactor(fit, term = arguments[4])
}
found <- lapply(c(1e-5, 1e-3, 0.05), function(p) {
  dmrs <- suppressWarnings(callDMR(tests, p.threshold = p))
  data.frame(p = rep(p, NROW(dmrs)), chrom = as.character(dmrs$chr), start = dmrs$start - 1, end = dmrs$end + 1)
})
write.table(do.call(rbind, found), arguments[2], sep = "\t", row.names = FALSE, quote = FALSE)
