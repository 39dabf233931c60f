"""Count data with known truth, for calibrating the Methyl-IT tools. The tools' code is not used to make it.

independent  beta-binomial sites with a gene-specific correlation
correlated   each sample's logit level wanders smoothly along the genome and shifts per gene; depth is patchy
epialleles   plant-like genes that are unmethylated or methylated, with single samples that flip part of a gene
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy.signal import lfilter
from scipy.special import expit, logit

SPACING = 20


@dataclass
class Study:
    groups: list
    position: np.ndarray
    gene_of_site: np.ndarray
    methylated: np.ndarray
    unmethylated: np.ndarray
    shift: np.ndarray
    room: np.ndarray

    @property
    def changed_genes(self):
        return np.bincount(self.gene_of_site, self.shift != 0) > 0

    def write(self, folder):
        """Write Bismark coverage files and genes.bed. Returns the files by group, and the annotation."""
        files = {}
        for group, methylated, unmethylated in zip(self.groups, self.methylated, self.unmethylated, strict=True):
            path = folder / f"{group}{len(files.setdefault(group, [])) + 1}.cov"
            files[group].append(path)
            covered = methylated + unmethylated > 0
            m, u, position = methylated[covered], unmethylated[covered], self.position[covered] + 1
            columns = [pa.repeat("chr1", len(m)), position, position, np.round(100 * m / (m + u), 2), m, u]
            options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
            csv.write_csv(pa.table(columns, names=list("abcdef")), path, options)
        last = np.cumsum(np.bincount(self.gene_of_site)) - 1
        first = np.concatenate([[0], last[:-1] + 1])
        rows = enumerate(zip(self.position[first], self.position[last] + 1, strict=True))
        (folder / "genes.bed").write_text("".join(f"chr1\t{a}\t{b}\tg{i}\t0\t+\n" for i, (a, b) in rows))
        return files, folder / "genes.bed"


def simulate(
    kind, seed, controls=3, treatments=3, references=3, depth=15.0, treatment_depth=1.0, changed=0.0,
    change="scattered", n_genes=1000, treatment_noise=1.0, moves=None,
):  # fmt: skip
    """A share `changed` of the genes differs in treatment.

    A "scattered" change moves 15% of a gene's sites by 0.4, each towards the farther end of the scale. A "block"
    change moves a run of 30% of its sites by up to 0.4, all one way. "loss" removes the gene's methylation.
    `treatment_depth` and `treatment_noise` are factors. `moves`, shaped (samples, genes), adds further changes: each
    takes a gene's sites that share of their room towards full methylation or, in every other gene, towards none.
    """
    rng = np.random.default_rng(seed)
    groups = ["control"] * controls + ["treatment"] * treatments + ["reference"] * references
    treated = np.array(groups)[:, None] == "treatment"
    sizes = np.maximum(rng.lognormal(np.log(92), 0.4, n_genes), 10).astype(int)
    gene = np.repeat(np.arange(n_genes), sizes)
    along = (np.arange(len(gene)) - (np.cumsum(sizes) - sizes)[gene]) / sizes[gene]
    base = _base_levels(rng, kind, gene)
    shift = _shifts(rng, base, gene, along, change) * (rng.random(n_genes) < changed)[gene]
    room = np.where(gene % 2, -base, 1 - base)
    means = np.clip(base + shift * treated + (0 if moves is None else moves[:, gene] * room), 0.003, 0.997)
    levels = _individual_levels(rng, kind, means, gene, along, np.where(treated, treatment_noise, 1.0))
    depths = depth * np.where(treated, treatment_depth, 1.0) * rng.lognormal(0, 0.15, treated.shape)
    if kind != "independent":
        depths = depths * np.exp(0.3 * _smooth(rng, (1, len(gene)), 20) + 0.2 * _smooth(rng, means.shape, 5) - 0.065)
    else:
        depths = depths * rng.gamma(6, 1 / 6, len(gene))
    coverage = rng.poisson(depths)
    methylated = rng.binomial(coverage, levels)
    position = SPACING * np.arange(len(gene)) + 1000 * gene
    return Study(groups, position, gene, methylated, coverage - methylated, shift, room)


def _smooth(rng, shape, length):
    """Standard normal noise whose correlation falls to 1/e over `length` sites."""
    keep = np.exp(-1 / length)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.standard_normal(shape))


def _base_levels(rng, kind, gene):
    """About half the sites are nearly unmethylated and the rest lie around 0.8, as in the reference simulation."""
    if kind == "independent":
        is_methylated = rng.random(len(gene)) < np.where(rng.random(gene[-1] + 1) < 0.55, 0.7, 0.1)[gene]
    elif kind == "correlated":
        is_methylated = _smooth(rng, len(gene), 15) > 0
    else:
        is_methylated = (rng.random(gene[-1] + 1) < 0.5)[gene] & (_smooth(rng, len(gene), 10) > -0.6)
    low = 0.01 if kind == "epialleles" else rng.beta(0.6, 12, len(gene))
    return np.where(is_methylated, rng.beta(7, 2, len(gene)), low)


def _shifts(rng, base, gene, along, change):
    if change == "loss":
        return np.where(base > 0.1, -base, 0)
    if change == "scattered":
        return np.where(base > 0.5, -0.4, 0.4) * (rng.random(len(gene)) < 0.15)
    first = rng.uniform(0, 0.7, gene[-1] + 1)[gene]
    inside = (along >= first) & (along < first + 0.3)
    falls = (np.bincount(gene, (base - 0.5) * inside) > 0)[gene]
    return (np.clip(base + np.where(falls, -0.4, 0.4), 0.01, 0.99) - base) * inside


def _individual_levels(rng, kind, means, gene, along, noise):
    per_gene = (len(means), gene[-1] + 1)
    if kind == "independent":
        weight = 1 / np.minimum(noise**2 * rng.lognormal(np.log(0.07), 0.5, per_gene[1])[gene], 0.6) - 1
        return rng.beta(means * weight, (1 - means) * weight)
    spread = noise * rng.lognormal(np.log(0.4), 0.35, per_gene[1])[gene]
    wander = _smooth(rng, means.shape, 8) + 0.5 * rng.standard_normal(per_gene)[:, gene]
    levels = expit(logit(means) + spread * wander)
    if kind == "epialleles":
        first = np.where(rng.random(per_gene) < 0.01, rng.uniform(0, 0.7, per_gene), 2)[:, gene]
        levels = np.where((along >= first) & (along < first + 0.3), 1 - levels, levels)
    return levels
