"""Giving the contigs of several count tables one set of names and one order."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from infometh.calling.conversion import exceeds, level
from infometh.core.arguments import natural_key
from infometh.core.errors import InputError, some_of
from infometh.formats.counts.background import IN_CG, IN_CHH, Background
from infometh.formats.counts.spill import Spill
from infometh.formats.genome.contigs import match_contigs
from infometh.formats.genome.controls import control_kinds, may_be_nuclear
from infometh.formats.genome.sequence import Genome


def place_contigs(
    spills: Sequence[Spill], genome: Genome | None, controls: Collection[str]
) -> tuple[dict[str, int], list[str]]:
    """The genome's contigs, or all the tables' in natural order, and notes. The controls are left out."""
    ends = [spill.contig_ends() for spill in spills]
    notes = [f"Left out conversion controls: {some_of(sorted(controls))}."] if controls else []
    known = list(genome.contigs) if genome else []
    codes_of_spill = []
    for spill, own_ends in zip(spills, ends, strict=True):
        path, own = spill.layout.path, {name: end for name, end in own_ends.items() if name not in controls}
        codes = np.full(len(own), -1)
        if genome:
            codes, renamed, _ = match_contigs(path, own, known, str(genome.path))
            _require_inside(path, own, codes, genome)
            notes += [note.replace(str(genome.path), "the genome") for note in renamed]
        else:
            with suppress(InputError):  # files may be split by chromosome; the join checks that samples share sites
                codes, renamed, _ = match_contigs(path, own, known, "the other tables")
                notes += renamed
            new = [name for name, code in zip(own, codes, strict=True) if code < 0]
            codes[codes < 0] = len(known) + np.arange(len(new))
            known += new
        found = dict(zip(own, codes.tolist(), strict=True))
        codes_of_spill.append([found.get(name, -1) for name in spill.contigs])
    order = list(range(len(known)))
    if not genome:
        order.sort(key=lambda code: natural_key(known[code]))
    rank = np.append(np.argsort(order), -1)
    for spill, own_codes in zip(spills, codes_of_spill, strict=True):
        spill.place(rank[own_codes])
    return genome.contigs if genome else {known[code]: 0 for code in order}, list(dict.fromkeys(notes))


def find_controls(spills: Sequence[Spill], owners: Sequence[int], genome: Genome | None) -> dict[str, str]:
    """The kind of each control contig. There are none if a sample has nothing else."""
    reach = dict(genome.contigs) if genome else {}
    for spill in spills:
        reach |= {name: end for name, end in spill.contig_ends().items() if end > reach.get(name, 0)}
    controls = {
        name: kind
        for name, kind in control_kinds(reach).items()
        if (having := [spill.background for spill in spills if name in spill.contigs])
        and not (may_be_nuclear(name) and _is_methylated(name, having))
    }
    with_more = {owner for owner, spill in zip(owners, spills, strict=True) if spill.contigs.keys() - controls}
    return controls if with_more == set(owners) else {}


def _is_methylated(name: str, tables: Sequence[Background]) -> bool:
    """Whether a contig has CpGs like those of the others in every table, or far above its own CHH."""
    own = [table.of_contig(name) for table in tables]
    pooled = np.sum(own, axis=0)
    if pooled[IN_CHH].any() and exceeds(pooled[IN_CG], pooled[IN_CHH], margin=0.1):
        return True
    others = [table.stretches[:, :, IN_CG].sum(axis=(0, 1)) for table in tables]
    pairs = [(calls[IN_CG], rest) for calls, rest in zip(own, others, strict=True) if calls[IN_CG].any()]
    return bool(pairs) and all(level(calls) > max(0.7 * level(rest), 0.05) for calls, rest in pairs)


def _require_inside(path: object, ends: dict[str, int], codes: np.ndarray, genome: Genome) -> None:
    if absent := [name for name, code in zip(ends, codes, strict=True) if code < 0]:
        raise InputError(
            f"{path} has rows on contigs that {genome.path} lacks: {some_of(absent)}. "
            "Give the FASTA that the reads were aligned to."
        )
    for (name, end), length in zip(ends.items(), genome.lengths[codes].tolist(), strict=True):
        if end > length:
            raise InputError(
                f"{path} has position {end:,} on {name}, which has {length:,} bases in {genome.path}. "
                "Give the FASTA that the reads were aligned to."
            )
