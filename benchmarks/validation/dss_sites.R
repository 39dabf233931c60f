# Rscript dss_sites.R FOLDER...: DSS's DMLtest without smoothing on each folder's counts1.tsv, counts2.tsv and so on,
# the first half against the second. Writes dss_sites.tsv.
suppressMessages(library(DSS))
for (folder in commandArgs(trailingOnly = TRUE)) {
  files <- list.files(folder, "^counts[0-9]+[.]tsv$")
  data <- makeBSseqData(lapply(file.path(folder, files), read.delim), files)
  first <- seq_len(length(files) / 2)
  tests <- DMLtest(data, files[first], files[-first], smoothing = FALSE, ncores = 1)
  write.table(tests[c("chr", "pos", "pval", "fdr")], file.path(folder, "dss_sites.tsv"), sep = "\t", row.names = FALSE)
}
