"""Count tables of a small genome whose samples differ by sampling alone."""

import gzip

import numpy as np


class Methylome:
    def __init__(self, contigs=("chr1", "chr2"), n_cpgs=3000, seed=0):
        self.rng = np.random.default_rng(seed)
        self.cpgs = {name: np.cumsum(2 + self.rng.geometric(1 / 60, n_cpgs)) + 100 for name in contigs}
        self.levels = {name: np.repeat(self.rng.beta(0.6, 0.4, n_cpgs // 20), 20) for name in contigs}

    def rows(self, depth=8.0, copies=None, change=None):
        """(contig, 1-based position, strand, methylated, unmethylated). `copies` scales the depth of contigs."""
        found = []
        for name, cpgs in self.cpgs.items():
            positions, levels = np.column_stack([cpgs, cpgs + 1]).ravel(), np.repeat(self.levels[name], 2)
            levels = change(name, positions, levels) if change else levels
            n = self.rng.poisson(depth * (copies or {}).get(name, 1), len(positions))
            m = self.rng.binomial(n, levels)
            found += [(name, int(positions[i]), "+-"[i % 2], int(m[i]), int(n[i] - m[i])) for i in np.flatnonzero(n)]
        return found

    def write_genome(self, path):
        with open(path, "w") as file:
            for name, cpgs in self.cpgs.items():
                bases = np.full(cpgs[-1] + 100, "A")
                bases[cpgs - 1], bases[cpgs] = "C", "G"
                file.write(f">{name}\n{''.join(bases)}\n")
        return path

    def write_genes(self, path):
        """A gene for each run of 100 CpGs, named by its contig and number."""
        starts = {name: cpgs[::100].tolist() for name, cpgs in self.cpgs.items()}
        path.write_text(
            "".join(
                f"{name}\t{start - 1}\t{self.cpgs[name][100 * i + 99] + 1}\t{name}g{i}\t0\t+\n"
                for name, own in starts.items()
                for i, start in enumerate(own)
            )
        )
        return path


def write_cov(path, rows):
    text = "".join(f"{c}\t{p}\t{p}\t{100 * m / (m + u):.1f}\t{m}\t{u}\n" for c, p, _, m, u in rows if m + u).encode()
    path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else text)
    return path


def write_report(path, rows):
    path.write_text("".join(f"{c}\t{p}\t{strand}\t{m}\t{u}\tCG\tCGA\n" for c, p, strand, m, u in rows))
    return path


def merged(rows):
    sums = {}
    for contig, position, strand, m, u in rows:
        before = sums.get((contig, position - (strand == "-")), (0, 0))
        sums[contig, position - (strand == "-")] = before[0] + m, before[1] + u
    return [(*site, "+", *counts) for site, counts in sums.items()]


def write_study(folder, controls, treatments, write=write_cov, **columns):
    """A sheet of c1, c2, ... and t1, t2, ..., given each one's rows."""
    lines = [",".join(["sample", "group", "file", *columns])]
    for group, samples in (("control", controls), ("treatment", treatments)):
        for number, rows in enumerate(samples, 1):
            path = write(folder / f"{group[0]}{number}.txt", rows)
            lines.append(",".join([path.stem, group, path.name, *(own[len(lines) - 1] for own in columns.values())]))
    (folder / "samples.csv").write_text("\n".join(lines) + "\n")
    return folder / "samples.csv"
