"""Comparing groups of samples: differences and scores per genomic unit, and what is reported of a region."""
