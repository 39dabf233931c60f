"""Weighted least squares of one design for many rows at once, each with its own weights and gaps."""

from typing import NamedTuple

import numpy as np

from infometh.core.design import Design
from infometh.core.kernel import kernel

# This many rows go through each step together. They stay in the cache, and the innermost loops are vectorised.
_TILE = 256
# A column that the others explain to within this share of its weight, as when samples lack data, is left out.
_TOLERANCE = 1e-9


class Fit(NamedTuple):
    """The last axis runs over the rows. A column's information is 1 / the variance of its effect; 0 if left out.

    Each tested column is fitted beside the blocks, the covariates and the tested columns before it.
    """

    null_squares: np.ndarray  # the weighted sum of squares that the blocks and covariates leave
    null_information: np.ndarray  # (blocks and covariates, rows)
    effect: np.ndarray  # (permutations, tested columns, rows)
    information: np.ndarray  # likewise

    def explained(self) -> np.ndarray:
        """The sum of squares of the tested columns, (permutations, rows): χ² if the weights are right."""
        return (self.effect**2 * self.information).sum(axis=1)

    def tested_df(self) -> np.ndarray:
        return np.count_nonzero(self.information, axis=1)


def least_squares(value: np.ndarray, weight: np.ndarray, design: Design, tested: np.ndarray | None = None) -> Fit:
    """`value` and `weight` are shaped (members, rows). `tested` is a stack of columns in place of the design's own."""
    tested = design.tested[None] if tested is None else tested
    value, weight, covariates, tested = (as_table(each) for each in (value, weight, design.covariates, tested))
    return Fit(*fit_rows(value, weight, design.blocks, covariates, tested))


def as_table(values: np.ndarray) -> np.ndarray:
    """In the one layout that the kernels are compiled for."""
    return np.ascontiguousarray(values, np.float64)


@kernel
def fit_rows(
    value: np.ndarray, weight: np.ndarray, blocks: np.ndarray, covariates: np.ndarray, tested: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of a Fit, by Gram-Schmidt: each column loses its block means and what earlier columns explain."""
    n, n_blocks, n_covariates, n_tested = len(blocks), max(blocks) + 1, covariates.shape[1], tested.shape[2]
    null_squares, null_information = np.empty(value.shape[1]), np.empty((n_blocks + n_covariates, value.shape[1]))
    effect = np.empty((len(tested), n_tested, value.shape[1]))
    information = np.empty_like(effect)
    columns, inverses = np.zeros((n_covariates + n_tested, n, _TILE)), np.zeros((n_covariates + n_tested, _TILE))
    w, y, inverse_mass = np.zeros((n, _TILE)), np.zeros((n, _TILE)), np.zeros((n_blocks, _TILE))
    sums, norm, floor = np.zeros((n_blocks, _TILE)), np.zeros(_TILE), np.zeros(_TILE)
    for first in range(0, value.shape[1], _TILE):
        size = min(_TILE, value.shape[1] - first)
        sums[:], floor[:] = 0.0, 0.0
        for i in range(n):
            block = blocks[i]
            for row in range(size):
                w[i, row], y[i, row] = weight[i, first + row], value[i, first + row]
                sums[block, row] += w[i, row]
                floor[row] += _TOLERANCE * w[i, row]
        for block in range(n_blocks):
            for row in range(size):
                null_information[block, first + row] = sums[block, row]
                inverse_mass[block, row] = 1.0 / sums[block, row] if sums[block, row] > 0.0 else 0.0

        for j in range(n_covariates):
            _add_column(covariates[:, j], j, columns, inverses, w, blocks, inverse_mass, floor, sums, norm, size)
            for row in range(size):
                null_information[n_blocks + j, first + row] = norm[row]
        _orthogonalise(y, n_covariates, columns, inverses, w, blocks, inverse_mass, sums, size)
        _dot(y, y, w, norm, size)
        for row in range(size):
            null_squares[first + row] = norm[row]

        for permutation in range(len(tested)):
            for k in range(n_tested):
                j = n_covariates + k
                _add_column(
                    tested[permutation, :, k], j, columns, inverses, w, blocks, inverse_mass, floor, sums, norm, size
                )
                _dot(columns[j], y, w, sums[0], size)
                for row in range(size):
                    information[permutation, k, first + row] = norm[row]
                    effect[permutation, k, first + row] = sums[0, row] * inverses[j, row]
    return null_squares, null_information, effect, information


@kernel
def _add_column(
    values: np.ndarray,
    j: int,
    columns: np.ndarray,
    inverses: np.ndarray,
    w: np.ndarray,
    blocks: np.ndarray,
    inverse_mass: np.ndarray,
    floor: np.ndarray,
    sums: np.ndarray,
    norm: np.ndarray,
    size: int,
) -> None:
    """Make columns[j] from a column of the model, with its squared length in `norm` and 1 / that in inverses[j]."""
    column = columns[j]
    for i in range(len(blocks)):
        for row in range(size):
            column[i, row] = values[i]
    _orthogonalise(column, j, columns, inverses, w, blocks, inverse_mass, sums, size)
    _dot(column, column, w, norm, size)
    for row in range(size):
        norm[row] = norm[row] if norm[row] > floor[row] else 0.0
        inverses[j, row] = 1.0 / norm[row] if norm[row] > 0.0 else 0.0


@kernel
def _orthogonalise(
    x: np.ndarray,
    n_columns: int,
    columns: np.ndarray,
    inverses: np.ndarray,
    w: np.ndarray,
    blocks: np.ndarray,
    inverse_mass: np.ndarray,
    sums: np.ndarray,
    size: int,
) -> None:
    sums[:] = 0.0
    for i in range(len(blocks)):
        block = blocks[i]
        for row in range(size):
            sums[block, row] += w[i, row] * x[i, row]
    for i in range(len(blocks)):
        block = blocks[i]
        for row in range(size):
            x[i, row] -= sums[block, row] * inverse_mass[block, row]
    for j in range(n_columns):
        _dot(columns[j], x, w, sums[0], size)
        for i in range(len(blocks)):
            for row in range(size):
                x[i, row] -= sums[0, row] * inverses[j, row] * columns[j, i, row]


@kernel
def _dot(a: np.ndarray, b: np.ndarray, w: np.ndarray, product: np.ndarray, size: int) -> None:
    product[:] = 0.0
    for i in range(len(w)):
        for row in range(size):
            product[row] += w[i, row] * a[i, row] * b[i, row]
