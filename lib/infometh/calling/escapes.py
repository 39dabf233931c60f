"""The rule for molecules that escaped bisulfite conversion, chosen so that it spares the sample's real CH methylation.

A molecule's cytosines outside CpGs add up to a log likelihood ratio: of an escaped molecule against the most
methylated one that conversion could have left.
"""

from typing import NamedTuple

import numpy as np

from infometh.calling import layout
from infometh.calling.conversion import exceeds, favours_chg, level
from infometh.calling.first_calls import FirstCalls
from infometh.calling.layout import ESCAPED_SCORE, SCORE_UNIT, EscapeRule
from infometh.core.codes import CHH
from infometh.core.quality import LARGEST_UNCONVERTED_RATE

_FEWEST_ESCAPED = 0.002  # as a share of the molecules, for the strict rule to be worth its risk
_NEARBY_BITS, _BESIDE_BITS = 10, 8
_QUIET_CALLS, _CROWDED = 8, 0.4


def _rule(converted_level: float, escaped_level: float, judges_chg: bool) -> EscapeRule:
    ratios = escaped_level / converted_level, (1 - escaped_level) / (1 - converted_level)
    for_unconverted, for_converted = (round(SCORE_UNIT * np.log(ratio)) for ratio in ratios)
    return EscapeRule(for_unconverted, for_converted, int(judges_chg))


# Safe in any organism: at least eight CHH, of which nine in ten are unconverted.
LENIENT = _rule(0.5, 0.98, judges_chg=False)


class FirstMolecules(NamedTuple):
    places: np.ndarray
    counts: np.ndarray  # (molecule, kind of cytosine, state)

    @classmethod
    def of(cls, others: FirstCalls) -> "FirstMolecules":
        _, first, molecule = np.unique(others.fragment, return_index=True, return_inverse=True)
        kind = np.where(others.context == CHH, others.has(layout.BEFORE_C), layout.IN_CHG)
        counts = np.bincount(6 * molecule + 2 * kind + others.state, minlength=6 * len(first)).reshape(-1, 3, 2)
        middles = np.bincount(molecule, others.site) / np.bincount(molecule)
        return cls(middles.astype(np.int64), counts)

    def escaped(self, rule: EscapeRule) -> np.ndarray:
        judged = self.counts[:, : layout.IN_CHG + rule.judges_chg].sum(axis=1)
        return judged @ [rule.for_converted, rule.for_unconverted] >= ESCAPED_SCORE * SCORE_UNIT


def choose_rule(molecules: FirstMolecules) -> EscapeRule:
    """The strictest rule that drops what looks like failure, which is even along the genome, and not methylation."""
    places, counts = molecules
    if not len(places):
        return LENIENT
    is_plain = ~molecules.escaped(LENIENT)
    plain = counts[is_plain].sum(axis=0)
    if is_plain.mean() < 0.1 or level(plain[: layout.IN_CHG].sum(axis=0)) > LARGEST_UNCONVERTED_RATE:
        return EscapeRule()  # no molecules are well converted, which the user is told
    # Embryos methylate nearly all CHH of their transposons. There the molecules that stay have much of it too.
    if (
        _is_clustered(places, ~is_plain)
        and level(_beside(places, counts * is_plain[:, None, None], ~is_plain).sum(axis=0)) > _CROWDED
    ):
        return EscapeRule()
    if favours_chg(plain):
        return LENIENT
    is_kept = is_plain
    for _ in range(3):
        usual = level(counts[is_kept].sum(axis=(0, 1)))
        ceiling = min(0.02 + 3 * usual, 0.15 + 1.5 * usual, 0.9)
        strict = _rule(ceiling, (1 + ceiling) / 2, judges_chg=True)
        is_kept = is_plain & ~molecules.escaped(strict)
    is_extra = is_plain & ~is_kept
    extra = counts[is_extra].sum(axis=0)
    is_real = favours_chg(extra) or exceeds(extra[layout.IN_CW], extra[layout.IN_CC], 1.3)
    if is_extra.mean() < _FEWEST_ESCAPED or is_real or _is_clustered(places, is_extra):
        return LENIENT
    return strict


def beside_quiet(molecules: FirstMolecules, rule: EscapeRule) -> np.ndarray:
    """The calls, as (kind, state), of the molecules that stay and lie among others without any methylation.

    Chosen by their neighbours, they show the failure that strikes only some molecules too.
    """
    places, counts = (values[~molecules.escaped(rule)] for values in molecules)
    is_quiet = (counts[:, :, 1].sum(axis=1) == 0) & (counts[:, :, 0].sum(axis=1) >= _QUIET_CALLS)
    return _beside(places, counts, is_quiet)


def _beside(places: np.ndarray, counts: np.ndarray, is_chosen: np.ndarray) -> np.ndarray:
    """The sum of the counts, each molecule's by the share of its neighbours that are chosen."""
    _, window, n = np.unique(places >> _BESIDE_BITS, return_inverse=True, return_counts=True)
    weight = (np.bincount(window, is_chosen)[window] - is_chosen) / np.maximum(n[window] - 1, 1)
    return np.rint(np.tensordot(weight, counts, 1)).astype(np.int64)


def _is_clustered(places: np.ndarray, is_chosen: np.ndarray) -> bool:
    """Whether chosen molecules lie near each other far more often than any do."""
    _, window, n = np.unique(places >> _NEARBY_BITS, return_inverse=True, return_counts=True)
    chosen = np.bincount(window, is_chosen)
    return bool(chosen @ (chosen - 1) > 2 * is_chosen.mean() ** 2 * (n @ (n - 1)) + 6)
