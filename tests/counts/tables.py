"""One set of counts written in every dialect, and the reader's result as plain Python."""

import gzip
from typing import NamedTuple

import numpy as np

from infometh.core.codes import CONTEXT_LABELS, STRAND_LABELS
from infometh.formats.counts.reader import open_counts
from infometh.formats.counts.samples import group_samples

COMPLEMENT = str.maketrans("ACGT", "TGCA")


class Row(NamedTuple):
    chrom: str
    pos: int
    strand: str
    m: int
    u: int
    context: str
    bases: str

    n = property(lambda row: row.m + row.u)
    percent = property(lambda row: 100 * row.m / row.n)
    base = property(lambda row: "C" if row.strand == "+" else "G")


def make_genome(seed=0, lengths=(("chr1", 3000), ("chr2", 1500), ("chr10", 800))):
    rng = np.random.default_rng(seed)
    return {name: "AA" + "".join(rng.choice(list("ACGT"), length - 4)) + "TT" for name, length in lengths}


def write_fasta(path, genome):
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in genome.items()))
    return path


def make_rows(genome, seed=0, contexts=("CG",), covered=0.9):
    rng, rows = np.random.default_rng(seed), []
    for chrom, sequence in genome.items():
        for i, base in enumerate(sequence):
            if base in "CG":
                bases = sequence[i : i + 3] if base == "C" else sequence[i - 2 : i + 1].translate(COMPLEMENT)[::-1]
                context = "CG" if bases[1] == "G" else "CHG" if bases[2] == "G" else "CHH"
                if context in contexts and rng.random() < covered:
                    n = int(rng.integers(1, 40))
                    m = int(rng.integers(0, n + 1))
                    rows.append(Row(chrom, i + 1, "+" if base == "C" else "-", m, n - m, context, bases))
    return rows


def _bed9(r, name):
    return [r.chrom, r.pos - 1, r.pos, name, r.n, r.strand, r.pos - 1, r.pos, "255,0,0"]


def _dnmtools_context(r):
    return {"CG": "CpG", "CHG": "CCG" if r.bases == "CCG" else "CXG", "CHH": "CHH"}[r.context]


# The title line, and the cells of a row.
DIALECTS = {
    "bismark-cov": ("", lambda r: [r.chrom, r.pos, r.pos, r.percent, r.m, r.u]),
    "bismark-zero-cov": ("", lambda r: [r.chrom, r.pos - 1, r.pos, r.percent, r.m, r.u]),
    "methyldackel": (
        'track type="bedGraph" description="s CpG methylation levels"',
        lambda r: [r.chrom, r.pos - 1, r.pos, int(r.percent), r.m, r.u],
    ),
    "cytosine-report": ("", lambda r: [r.chrom, r.pos, r.strand, r.m, r.u, r.context, r.bases]),
    "methylkit": (
        "chrBase\tchr\tbase\tstrand\tcoverage\tfreqC\tfreqT",
        lambda r: (
            [f"{r.chrom}.{r.pos}", r.chrom, r.pos, "FR"[r.strand == "-"], r.n]
            + [f"{percent:6.2f}" for percent in (r.percent, 100 - r.percent)]
        ),
    ),
    "allc": ("", lambda r: [r.chrom, r.pos, r.strand, r.bases, r.m, r.n, 1]),
    "cgmap": ("", lambda r: [r.chrom, r.base, r.pos, r.context, r.bases[:2], round(r.m / r.n, 2), r.m, r.n]),
    "methratio": (
        "chr\tpos\tstrand\tcontext\tratio\teff_CT_count\tC_count\tCT_count\trev_G_count\trev_GA_count",
        lambda r: [r.chrom, r.pos, r.strand, r.context, round(r.m / r.n, 3), f"{r.n * 0.9:.2f}", r.m, r.n, "NA", "NA"],
    ),
    "dss": ("chr\tpos\tN\tX", lambda r: [r.chrom, r.pos, r.n, r.m]),
    "dnmtools": (
        "#DNMTOOLS 1.4.2\n#chr1 3000\n#",
        lambda r: [r.chrom, r.pos - 1, r.strand, _dnmtools_context(r), f"{r.m / r.n:.6g}", r.n],
    ),
    "rastair": (
        "#chr start end name beta_est strand unmod mod no_snp snp coverage genotype gt_p_score gt_conf_score cpg",
        lambda r: [
            r.chrom,
            r.pos - 1,
            r.pos,
            ".",
            0.5,
            r.strand,
            r.u,
            r.m,
            9,
            0,
            99,
            f"{r.base}/{r.base}",
            9,
            9,
            "REF",
        ],
    ),
    "modkit": ("", lambda r: [*_bed9(r, "m"), f"{r.n} {r.percent:.2f} {r.m} {r.u} 0 0 1 0 2"]),
    "modbam2bed": ("", lambda r: [*_bed9(r, "5mC"), r.n + 2, f"{r.percent:.2f}", r.u, r.m, 2]),
    "encode": ("", lambda r: [*_bed9(r, "."), r.n, round(r.percent)]),
    "biscuit": ("", lambda r: [r.chrom, r.pos - 1, r.pos, f"{r.m / r.n:.3f}", r.n]),
    "biscuit-extended": (
        "",
        lambda r: [r.chrom, r.pos - 1, r.pos, r.base, r.context, r.bases[:2], "NN" + r.bases, f"{r.m / r.n:.3f}", r.n],
    ),
}


def as_text(rows, dialect):
    title, cells = DIALECTS[dialect]
    return "".join(line + "\n" for line in [title] * bool(title) + ["\t".join(map(str, cells(row))) for row in rows])


def write(path, rows, dialect="cytosine-report"):
    text = as_text(rows, dialect).encode()
    path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else text)
    return path


def read(*paths, names=None, **settings):
    """{(contig, 1-based position): (strand, context, (m, u) of each sample...)}, and the reader."""
    found = {}
    with open_counts(group_samples({"samples": (paths, names)}), **settings) as counts:
        contigs = list(counts.contigs)
        for sites in counts.chunks():
            pairs = np.stack([sites.methylated.T, sites.unmethylated.T], axis=2).tolist()
            columns = (values.tolist() for values in (sites.chrom, sites.start, sites.strand, sites.context))
            for chrom, start, strand, context, own in zip(*columns, pairs, strict=True):
                assert (contigs[chrom], start + 1) not in found
                found[contigs[chrom], start + 1] = (STRAND_LABELS[strand], CONTEXT_LABELS[context], *map(tuple, own))
    return found, counts


def counts_of(found):
    return {site: values[2:] for site, values in found.items()}


def joined(*samples, merge=False):
    """What counts_of should give."""
    sites = {}
    for index, rows in enumerate(samples):
        for row in rows:
            position = row.pos - (merge and row.context == "CG" and row.strand == "-")
            own = sites.setdefault((row.chrom, position), [(0, 0)] * len(samples))
            own[index] = (own[index][0] + row.m, own[index][1] + row.u)
    return {site: tuple(own) for site, own in sites.items()}
