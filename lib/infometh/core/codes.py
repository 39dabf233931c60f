"""The codes that every package uses for contexts, strands and the counts of a CpG."""

CONTEXTS = ("CG", "CHG", "CHH")
CG, CHG, CHH, UNKNOWN_CONTEXT = range(4)
CONTEXT_LABELS = (*CONTEXTS, "C")

TOP, BOTTOM, UNKNOWN_STRAND = range(3)
STRAND_LABELS = ("+", "-", ".")

# The six counts of a CpG: runs of calls that start there, by state, and pairs with the CpG before, by both states.
COUNT_COLUMNS = ("start0", "start1", "pair00", "pair01", "pair10", "pair11")
