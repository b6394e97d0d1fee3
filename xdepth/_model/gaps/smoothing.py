"""Smooth a mean of curves along their grid, as far as that lowers its error."""

import numpy as np

#: The triangular windows that are tried are two passes of a moving mean of these lengths.
_LENGTHS = np.array([1, 3, 5, 9, 15, 27, 45, 81])


class Smoother:
    """The windows, one for each axis, that minimise Mallows' (1973) estimate of the squared error.

    Parameters
    ----------
    mean, counts
        On the grid: the mean of the curves, and how many it rests on.
    errors
        (curve, *grid) What some of the curves add to the mean's error, scaled so that their
        squares sum to its variance.
    """

    def __init__(self, mean: np.ndarray, counts: np.ndarray, errors: np.ndarray) -> None:
        from scipy.fft import dctn
        from scipy.ndimage import distance_transform_edt

        if not counts.all():
            nearest = distance_transform_edt(counts == 0, None, False, True)
            mean = mean[tuple(nearest)]
        signal = dctn(mean, norm="ortho") ** 2
        noise = (dctn(errors, axes=range(1, errors.ndim), norm="ortho") ** 2).sum(axis=0)
        squared, linear = signal, signal - noise
        squared.flat[0] = linear.flat[0] = 0  # No window changes the level.
        for size in mean.shape:  # The windows are diagonal in the cosine basis.
            lengths = _LENGTHS[: np.searchsorted(_LENGTHS, max(size // 2, 1), "right"), None]
            frequencies = np.arange(size) / (2 * size)
            gains = (np.sinc(lengths * frequencies) / np.sinc(frequencies)) ** 2
            squared = np.tensordot(squared, gains**2, (0, 1))
            linear = np.tensordot(linear, gains, (0, 1))
        risk = squared - 2 * linear
        self.lengths = _LENGTHS[list(np.unravel_index(risk.argmin(), risk.shape))]
        self._counts = counts
        self._total = self._windowed(counts.astype(float)).clip(1e-9)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Finite values (..., *grid), in which each point counts by its curves."""
        if (self.lengths == 1).all():
            return values
        return self._windowed(values * self._counts) / self._total

    def _windowed(self, values: np.ndarray) -> np.ndarray:
        from scipy.ndimage import uniform_filter1d

        for axis, length in enumerate(self.lengths, -len(self.lengths)):
            for _ in range(2 * (length > 1)):
                values = uniform_filter1d(values, length, axis)
        return values
