"""Files of reads: BAM, CRAM, SAM and PAT."""
