"""Defaults that several tools share."""

from infometh.core.codes import CONTEXTS as CONTEXTS

METHODS = ("default", "published")
METHOD = "default"
FDR = 0.05
SEED = 0
THREADS = 1
