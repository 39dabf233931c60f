"""The genome and what lies on it: FASTA, contig names, masks and annotations."""
