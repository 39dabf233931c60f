"""Made-up genomes and reads, and ways to look at what call-methylation makes of them."""

import array
import gzip
from typing import NamedTuple

import numpy as np
import pysam

from infometh import call_methylation
from infometh.formats.tables.table import Table

SIX = ("start0", "start1", "pair00", "pair01", "pair10", "pair11")
UNFILTERED = {"min_mapq": 0, "min_base_quality": 1, "raw": True}


class Result(NamedTuple):
    counts: dict  # (chrom, 0-based position): (methylated, unmethylated, strand, context, three bases)
    sites: dict  # (chrom, position): the six counts, for covered sites
    summary: dict


def random_genome(seed=0, **lengths):
    rng = np.random.default_rng(seed)
    return {name: "".join(rng.choice(list("ACGT"), size)) for name, size in (lengths or {"chr1": 3000}).items()}


def write_fasta(path, genome):
    with open(path, "w") as stream:
        for name, bases in genome.items():
            stream.write(f">{name}\n" + "".join(bases[i : i + 60] + "\n" for i in range(0, len(bases), 60)))
    return path


def record(name, chrom, start, bases, flag=0, cigar=None, quality=None, mapq=60, mate_start=None, **tags):
    """A read as a line of SAM. Tags are text, integers, or lists of bytes."""
    quality = "*" if quality is None else "".join(chr(33 + value) for value in quality)
    mate = ("*", 0) if mate_start is None else ("=", mate_start + 1)
    fields = [name, flag, chrom, start + 1, mapq, cigar or f"{len(bases)}M", *mate, 0, bases, quality]
    for tag, value in tags.items():
        if isinstance(value, list | array.array):
            fields.append(",".join([f"{tag}:B:C", *map(str, value)]))
        else:
            fields.append(f"{tag}:{'i' if isinstance(value, int) else 'Z'}:{value}")
    return "\t".join(map(str, fields))


def write_reads(path, genome, lines, mode="wb", header_lines=""):
    """`genome` maps names to bases or to lengths."""
    sizes = {name: value if isinstance(value, int) else len(value) for name, value in genome.items()}
    text = "".join(f"@SQ\tSN:{name}\tLN:{size}\n" for name, size in sizes.items()) + header_lines
    header = pysam.AlignmentHeader.from_text(text)
    with pysam.AlignmentFile(path, mode, header=header) as file:
        for line in lines:
            file.write(pysam.AlignedSegment.fromstring(line, header))
    return path


def converted(bases, start, end, is_bottom, rng, level=0.7, taps=False):
    """A stretch of one molecule, in the genome's orientation. Only CpGs are methylated."""
    kept, changed, beside = ("G", "A", -1) if is_bottom else ("C", "T", 1)
    letters = list(bases[start:end])
    for i, letter in enumerate(letters):
        if letter == kept:
            is_cpg = bases[max(start + i + beside, 0) :][:1] == "CG"[not is_bottom]
            if (is_cpg and rng.random() < level) == taps:
                letters[i] = changed
    return "".join(letters)


def pairs(genome, n, seed=0, tag=lambda is_bottom: {"XG": "GA" if is_bottom else "CT"}, swapped=0.0, **chemistry):
    """Error-free pairs of 60 bases from each contig. `swapped` is the share that comes from the copied strands."""
    rng, lines = np.random.default_rng(seed), []
    for chrom, bases in genome.items():
        for i in range(n):
            size, is_bottom = int(rng.integers(70, 160)), bool(rng.integers(2))
            start = int(rng.integers(len(bases) - size + 1))
            molecule, right = converted(bases, start, start + size, is_bottom, rng, **chemistry), start + size - 60
            flags = (163, 83) if is_bottom != (rng.random() < swapped) else (99, 147)
            name = f"{chrom}-{seed}-{i}x"
            lines.append(record(name, chrom, start, molecule[:60], flags[0], mate_start=right, **tag(is_bottom)))
            lines.append(record(name, chrom, right, molecule[-60:], flags[1], mate_start=start, **tag(is_bottom)))
    return lines


def read_report(path):
    with gzip.open(path, "rt") as stream:
        rows = map(str.split, stream)
        return {(row[0], int(row[1]) - 1): (int(row[3]), int(row[4]), row[2], row[5], row[6]) for row in rows}


def read_sites(path):
    table = Table(path, "calls")
    names, columns = list(table.header.contigs), table.read()
    six = np.column_stack([columns[name] for name in SIX])
    rows = np.flatnonzero(six.any(axis=1))
    return {(names[columns["chrom"][i]], int(columns["start"][i])): tuple(six[i].tolist()) for i in rows}


def call(folder, reads, genome, **settings):
    output, report = folder / "calls.parquet", folder / "counts.txt.gz"
    summary = call_methylation(reads, output, genome=genome, counts=report, **settings)
    return Result(read_report(report), read_sites(output), summary)


def agreement(ours, theirs):
    """The share of covered cytosines with equal counts."""
    keys = ours.keys() | theirs.keys()
    return sum(key in ours and key in theirs and ours[key][:2] == theirs[key][:2] for key in keys) / len(keys)


def six_counts(patterns):
    """From (chrom, positions of consecutive sites, their states as '1', '0' or '.')."""
    counts = {}
    for chrom, positions, states in patterns:
        for position, before, state in zip(positions, "." + states, states, strict=False):
            if state != ".":
                kind = SIX.index(f"start{state}" if before == "." else f"pair{before}{state}")
                counts.setdefault((chrom, position), [0] * 6)[kind] += 1
    return {key: tuple(values) for key, values in counts.items()}


def cpgs(bases):
    return [i for i in range(len(bases) - 1) if bases[i : i + 2] == "CG"]
