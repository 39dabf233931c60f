"""From tested windows to regions with q-values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infometh.alleles.windows import KEPT_P
from infometh.core.columns import Columns, concatenate, take
from infometh.core.intervals import expand_ranges, from_keys, in_ranges
from infometh.inference.multiple_testing import adjust

# What a test says of a window. p is NaN if it has too few calls. first and last are the rows of the part that
# differs, and sign is that of level_1 - level_2. Each tier of windows gets an equal share of the false discovery rate.
TESTED = np.dtype(
    [("p", float), *((name, int) for name in ("tier", "first", "last", "sign", "molecules_1", "molecules_2"))]
)
N_TIERS = 2
SIDES = ("phase_set", "haplotype_1", "haplotype_2")
_SMALLEST_P = 1e-300


class Findings(NamedTuple):
    """The windows that may belong to a region, the calls at their CpGs, and the number of tests in each tier."""

    windows: Columns
    sites: Columns
    n_tests: np.ndarray


def untested(n_windows: int) -> np.ndarray:
    tested = np.zeros(n_windows, TESTED)
    tested["p"] = np.nan
    return tested


def findings(tested: np.ndarray, place: np.ndarray, counts: np.ndarray, sides: np.ndarray) -> Findings:
    """Each site has a place, its calls by side and state, and packed_sides."""
    kept = tested[tested["p"] <= KEPT_P]
    windows = {name: kept[name] for name in ("p", "tier", "sign", "molecules_1", "molecules_2")}
    windows |= {"start": place[kept["first"]], "end": place[kept["last"] - 1] + 2, "sides": sides[kept["first"]]}
    rows = np.flatnonzero(in_ranges(kept["first"], kept["last"], len(place)))
    rows = rows[counts[rows].sum(axis=2).all(axis=1)]
    sites = {"place": place[rows], "counts": counts[rows].astype(np.float32), "sides": sides[rows]}
    return Findings(windows, sites, np.bincount(tested["tier"][~np.isnan(tested["p"])], minlength=N_TIERS))


def packed_sides(phase_set: np.ndarray, haplotype_1: int, haplotype_2: int) -> np.ndarray:
    """The SIDES as one number, which is 0 for two classes."""
    return phase_set << 16 | haplotype_1 << 8 | haplotype_2


def pooled(parts: Sequence[Findings]) -> Findings:
    nothing = findings(untested(0), np.empty(0, int), np.empty((0, 2, 2)), np.empty(0, int))
    windows, sites, n_tests = zip(nothing, *parts, strict=True)
    return Findings(concatenate(windows), concatenate(sites), np.sum(n_tests, axis=0))


def regions(found: Findings, fdr: float) -> Columns:
    """Overlapping windows of the same sides and sign are one region. Those with q <= fdr, in no order.

    As in Simes' test, a region's k best windows count as one test at 1/k of the kth p-value. The rate is then one of
    regions, however many windows each has.
    """
    windows = take(found.windows, np.lexsort([found.windows[name] for name in ("start", "sign", "sides")]))
    opens = _opens_region(windows)
    region, heads = np.cumsum(opens) - 1, np.flatnonzero(opens)
    n_tests = int(found.n_tests.sum())
    weighted = windows["p"] * found.n_tests[windows["tier"]] * np.count_nonzero(found.n_tests) / max(n_tests, 1)
    order = np.lexsort([weighted, region])
    simes = np.minimum.reduceat(weighted[order] / (np.arange(len(order)) - heads[region] + 1), heads)
    q = adjust(simes, n_tests=n_tests)
    best = take(windows, np.lexsort([windows["p"], region])[heads])
    best |= {"start": windows["start"][heads], "end": np.maximum.reduceat(windows["end"], heads), "q": q}
    return _described(take(best, np.flatnonzero(q <= fdr)), found.sites)


def _opens_region(windows: Columns) -> np.ndarray:
    opens, group, reach = [], None, 0
    for sides, sign, start, end in zip(*(windows[n].tolist() for n in ("sides", "sign", "start", "end")), strict=True):
        opens.append((sides, sign) != group or start > reach)
        group, reach = (sides, sign), end if opens[-1] else max(reach, end)
    return np.array(opens, bool)


def _described(best: Columns, sites: Columns) -> Columns:
    # Stretches overlap, so a site may have come twice.
    _, rows = np.unique(np.column_stack([sites["place"], sites["sides"]]), axis=0, return_index=True)
    sites = take(sites, rows)
    region, row = expand_ranges(*(np.searchsorted(sites["place"], best[edge]) for edge in ("start", "end")))
    is_own = sites["sides"][row] == best["sides"][region]
    counts = np.zeros((len(best["p"]), 2, 2))
    np.add.at(counts, region[is_own], sites["counts"][row[is_own]])
    levels = counts[..., 1] / counts.sum(axis=2)
    return {
        **from_keys(best["start"], best["end"])._asdict(),
        "q_value": best["q"].clip(_SMALLEST_P),
        "level_1": levels[:, 0],
        "level_2": levels[:, 1],
        "n_cpgs": np.bincount(region[is_own], minlength=len(counts)),
        "molecules_1": best["molecules_1"],
        "molecules_2": best["molecules_2"],
        "p_value": best["p"].clip(_SMALLEST_P),
        **dict(zip(SIDES, (best["sides"] >> 16, best["sides"] >> 8 & 255, best["sides"] & 255), strict=True)),
    }
