"""Summaries of DIMPs along genes, and the clustering of samples on them."""

import numpy as np

from infometh.core.details import Tree

FLANK_BINS, BODY_BINS = 10, 20
N_BINS = 2 * FLANK_BINS + BODY_BINS


def metagene_bins(offset: np.ndarray, length: np.ndarray, flank: int) -> np.ndarray:
    """The bins of sites that lie `offset` bases after the 5' end of genes, at most `flank` bases outside them."""
    upstream = (offset + flank) * FLANK_BINS // flank
    body = FLANK_BINS + offset * BODY_BINS // np.maximum(length, 1)
    downstream = FLANK_BINS + BODY_BINS + (offset - length) * FLANK_BINS // flank
    return np.where(offset < 0, upstream, np.where(offset < length, body, downstream))


def metagene_bases(length: np.ndarray, flank: int) -> np.ndarray:
    """The bases in each bin, over all genes."""
    flanks = np.full(FLANK_BINS, len(length) * flank / FLANK_BINS)
    return np.concatenate([flanks, np.full(BODY_BINS, length.sum() / BODY_BINS), flanks])


def auc(control: np.ndarray, treatment: np.ndarray) -> np.ndarray:
    """Per gene (column), the Mann-Whitney AUC: P(treatment > control), ties counting half."""
    wins = np.sum([np.sign(treatment - row).sum(axis=0) for row in control], axis=0)
    return 0.5 + wins / (2 * len(control) * len(treatment))


def most_variable(signal: np.ndarray, n_genes: int) -> np.ndarray:
    """Marks the genes (columns) whose signal varies most between samples. No label is used."""
    variance = signal.var(axis=0)
    chosen = np.zeros(len(variance), bool)
    chosen[np.argsort(-variance, kind="stable")[:n_genes]] = True
    return chosen & (variance > 0)


def cluster(signal: np.ndarray) -> Tree:
    """Ward's tree of the samples (rows) on Euclidean distance, and their first two principal components."""
    from scipy.cluster import hierarchy

    tree = hierarchy.linkage(signal, "ward")
    centred = signal - signal.mean(axis=0)
    variances, vectors = np.linalg.eigh(centred @ centred.T)
    variances, vectors = variances[::-1].clip(0), vectors[:, ::-1]
    vectors = vectors * np.where(vectors[0] < 0, -1, 1)
    return {
        "linkage": tree.round(3).tolist(),
        "order": hierarchy.leaves_list(tree).tolist(),
        "two_clusters": hierarchy.cut_tree(tree, 2)[:, 0].tolist(),
        "components": (vectors[:, :2] * np.sqrt(variances[:2])).round(3).tolist(),
        "variance_shares": (variances[:2] / (variances.sum() or 1)).round(4).tolist(),
    }
