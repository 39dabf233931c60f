"""What makes a sample look different although its methylation is not: variants, poor conversion and read bias."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from infometh.commands.methyl_sim import MethylSim
from infometh.core.molecules import UNSEEN
from infometh.simulate.genome import A, T
from infometh.simulate.methylome import drift
from infometh.simulate.molecules import Drawn

_CLUSTER_WIDTH = 2000


@dataclass(frozen=True)
class Artefacts:
    """The options of methyl-sim that have these names. Batches hold all samples, the rest only the affected groups."""

    affected: Sequence[str] = MethylSim.affected
    variants: float = MethylSim.variants
    unconverted: float = MethylSim.unconverted
    escaped: float = MethylSim.escaped
    read_bias: Sequence[int] = MethylSim.read_bias
    bias_effect: float = MethylSim.bias_effect
    batches: int = MethylSim.batches
    batch_effect: float = MethylSim.batch_effect


class Flaws(NamedTuple):
    """The artefacts of one sample on one contig.

    A heterozygous variant lies on haplotype 1. `alleles` has the other base at each position, or 0, and `copies` how
    many haplotypes have it.
    """

    alleles: np.ndarray
    copies: np.ndarray
    haplotype: np.ndarray
    has_escaped: np.ndarray
    read_bias: np.ndarray
    bias_effect: float


def draw_variants(rng: np.random.Generator, cpgs: np.ndarray, length: int, share: float) -> np.ndarray:
    """Flaws.alleles and .copies: C>T or G>A at a share of the CpGs, in clusters as between strains."""
    variants = np.zeros((2, length), np.uint8)
    if share:
        lost = cpgs[rng.random(len(cpgs)) < share * np.exp(drift(rng, cpgs, _CLUSTER_WIDTH) - 0.5)]
        is_at_g = rng.integers(0, 2, len(lost))
        variants[:, lost + is_at_g] = np.where(is_at_g, A, T), rng.integers(1, 3, len(lost))
    return variants


def spoil(
    rng: np.random.Generator, molecules: Drawn, cpgs: np.ndarray, flaws: Flaws, unconverted: float | None
) -> None:
    """Set the states to what a caller without corrections sees. `unconverted` is None for long reads."""
    if not (flaws.has_escaped.any() or flaws.copies.any()):
        return
    states, owner = molecules.states, np.repeat(np.arange(len(molecules.start)), np.diff(molecules.offsets))
    cpg = cpgs[molecules.first[owner] + np.arange(len(states)) - molecules.offsets[owner]]
    is_seen, haplotype = states != UNSEEN, flaws.haplotype[owner]
    is_lost = is_seen & (flaws.copies[cpg] + flaws.copies[cpg + 1] + haplotype >= 2)
    states[is_lost] = UNSEEN if unconverted is None else rng.random(is_lost.sum()) < unconverted
    if unconverted is not None:
        states[is_seen & flaws.has_escaped[owner]] = 1
        states[is_lost & (flaws.copies[cpg + molecules.is_bottom[owner]] > 0)] = 0  # no cytosine is left on this strand
