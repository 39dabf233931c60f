"""How the molecules of one sample differ, counted from the reads without a model.

Each function measures the CpGs of one block, from all molecules that meet them. The molecules are whole, so their rows
may be negative or lie beyond the block.
"""
