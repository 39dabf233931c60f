"""From BAM records to methylation calls, and from calls to counts. Arrays in, arrays out.

records → reads (with modifications for MM/ML tags) → fragments → molecules (CpGs) and events (cytosines)
"""
