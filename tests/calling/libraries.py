"""Made-up libraries with artefacts: molecules whose methylation, variants and conversion a test chooses."""

import numpy as np

from calling import made

A, C, G, T = b"ACGT"


def genome_of(size=30_000, seed=0):
    return made.random_genome(seed, chr1=size)["chr1"]


def levels(bases, cg=0.7, chg=0.0, chh=0.0):
    """The chance that each cytosine, on whichever strand has it, is methylated. Levels may vary by position."""
    letters = np.frombuffer(bases.encode(), np.uint8)
    in_cg, in_chg = (np.where(letters == C, np.roll(letters, -k) == G, np.roll(letters, k) == C) for k in (1, 2))
    return np.where(in_cg, cg, np.where(in_chg, chg, chh))


def beside(bases, step, letter):
    """Whether the base `step` further along each cytosine's own strand is `letter`."""
    letters, partner = np.frombuffer(bases.encode(), np.uint8), "TGCA"["ACGT".index(letter)]
    return np.where(letters == C, np.roll(letters, -step) == ord(letter), np.roll(letters, step) == ord(partner))


def sheared(bases, n, sizes=(120, 250), seed=0):
    """The starts and ends of fragments."""
    rng = np.random.default_rng(seed)
    starts = rng.integers(len(bases) - sizes[1], size=n)
    return np.column_stack([starts, starts + rng.integers(*sizes, size=n)])


def digested(bases, copies, sizes=(30, 220)):
    """MspI fragments, each with both of its overhangs."""
    cuts = np.array([i + 1 for i in range(len(bases)) if bases.startswith("CCGG", i)])
    fragments = np.column_stack([cuts[:-1], cuts[1:] + 2])
    return fragments[(np.diff(cuts) >= sizes[0]) & (np.diff(cuts) < sizes[1])].repeat(copies, axis=0)


def sequence(
    bases, level, fragments, *, length=50, paired=True, failure=0.0, filled=0, biased=None, chrom="chr1", seed=0
):
    """Lines of SAM. A read stops at the end of its fragment, as after adapter trimming.

    `failure` is the chance that a cytosine stays unconverted, for all fragments or for each. End repair has `filled`
    the last bases of each strand with unmethylated ones. `biased` is a mate, a slice of its cycles and their state.
    """
    rng, letters, lines = np.random.default_rng(seed), np.frombuffer(bases.encode(), np.uint8), []
    for i, ((start, end), fails) in enumerate(zip(fragments, np.broadcast_to(failure, len(fragments)), strict=True)):
        is_bottom = bool(rng.integers(2))
        (kept, changed), along = (G, A) if is_bottom else (C, T), np.arange(start, end)[:: -1 if is_bottom else 1]
        is_methylated = (rng.random(end - start) < level[along]) & (np.arange(end - start) < end - start - filled)
        is_kept = is_methylated | (rng.random(end - start) < fails)
        reads = [(along[::step][:length], is_kept[::step][:length].copy()) for step in (1, -1)[: 1 + paired]]
        for mate, (places, stays) in enumerate(reads):
            if biased and biased[0] == mate:
                stays[biased[1]] = biased[2]
            is_reverse = is_bottom != mate
            text = np.where((letters[places] == kept) & ~stays, changed, letters[places]).astype(np.uint8)
            flag = 16 * is_reverse + paired * (3 + 32 * (not is_reverse) + (64 << mate))
            place = {"flag": flag, "mate_start": reads[1 - mate][0].min() if paired else None}
            text = text[:: -1 if is_reverse else 1].tobytes().decode()
            lines.append(made.record(f"{chrom}-{seed}-{i}x", chrom, places.min(), text, **place, YD="fr"[is_bottom]))
    return lines


def marked(lines, fragments, is_by_position=True):
    """With duplicates flagged: all but one molecule of a place and strand, or as by UMI every fourth."""
    seen, rows = {}, [line.split("\t") for line in lines]
    for row in rows:
        number = int(row[0].rpartition("-")[2][:-1])
        is_first = seen.setdefault((*fragments[number], row[-1]), number) == number
        row[1] = str(int(row[1]) | 0x400 * (not is_first if is_by_position else number % 4 == 0))
    return ["\t".join(row) for row in rows]


def level_in(result, context="CG", where=lambda position: True):
    """Of the cytosine counts."""
    rows = [row[:2] for (name, at), row in result.counts.items() if name == "chr1" and row[3] == context and where(at)]
    methylated, unmethylated = np.sum(rows, axis=0)
    return methylated / (methylated + unmethylated)
