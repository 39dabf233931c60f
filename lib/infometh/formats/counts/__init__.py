"""Tables of methylated and unmethylated reads per cytosine: every dialect, and the join of several samples."""
