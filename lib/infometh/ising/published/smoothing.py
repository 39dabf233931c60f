"""Gaussian smoothing of a track over the GUs that have a value (Jenkinson 2018)."""

import numpy as np

from infometh.core.intervals import Intervals, position_keys

# The kernel's quartiles lie a quarter of the bandwidth from its centre, and it ends at four sigmas, as in R's ksmooth.
SIGMA_PER_BANDWIDTH = 0.3706506
_SIGMAS = 4
_ROUNDING_NOISE = 1e-12


class Smoother:
    """Smooths tracks over one list of GUs, in a time that does not depend on the bandwidth.

    GUs lie on a grid, so the weighted sums are convolutions. Gaps longer than the kernel, and contig borders, shrink
    to just its length.
    """

    def __init__(self, units: Intervals, unit_size: int, bandwidth: int) -> None:
        sigma = SIGMA_PER_BANDWIDTH * bandwidth
        self._reach = int(_SIGMAS * sigma / unit_size)
        keys = position_keys(units.chrom, units.start)
        self._cells = np.cumsum(np.minimum(np.diff(keys, prepend=keys[:1]) // unit_size, self._reach + 1))
        self._size = max(1 << 14, 1 << (8 * self._reach).bit_length())
        distance = np.minimum(np.arange(self._size), np.arange(self._size, 0, -1))
        kernel = np.where(distance <= self._reach, np.exp(-0.5 * (distance * unit_size / sigma) ** 2), 0)
        self._spectrum = np.fft.fft(kernel).real

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The smoothed values in single precision. NaN stays NaN and has no weight."""
        cells, reach = self._cells, self._reach
        smoothed = np.full(len(values), np.nan, np.float32)
        first = 0
        while first < len(cells):
            origin = cells[first] - reach
            left, last, right = np.searchsorted(cells, origin + np.array([0, self._size - reach, self._size]))
            known = left + np.flatnonzero(~np.isnan(values[left:right]))
            # One complex transform does both sums: of the values (real part) and of the weights (imaginary part).
            grid = np.zeros(self._size, np.complex128)
            grid[cells[known] - origin] = values[known] + 1j
            known = known[np.searchsorted(known, first) : np.searchsorted(known, last)]
            sums = np.fft.ifft(np.fft.fft(grid) * self._spectrum)[cells[known] - origin]
            means = sums.real / sums.imag
            smoothed[known] = np.where(means > _ROUNDING_NOISE, means, 0)
            first = last
        return smoothed
