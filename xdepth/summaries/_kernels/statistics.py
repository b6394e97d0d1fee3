"""What makes a curve ordinary: its level, its spread and its shares of extreme values."""

import numpy as np

from ..._compile.jit import kernel

#: Standardised values, and shares, that are closer than this are equal but for rounding.
_SAME = 1e-9


@kernel
def measure(
    values: np.ndarray, weights: np.ndarray, votes: np.ndarray, order: np.ndarray, tails: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mean squares (channel, curve), and the four statistics (channel, statistic, curve).

    ``values`` and ``weights`` are (channel, curve, point), and ``order`` sorts each channel's
    values. The last two statistics add up a curve's shares of values in the sample's lowest and
    highest ``tails``, each divided by the tail's size.
    """
    channels, curves, points = values.shape
    squares, statistics = np.zeros((channels, curves)), np.zeros((channels, 4, curves))
    for k in range(channels):
        whole = 0.0
        for i in range(curves):
            mean = spread = 0.0
            for t in range(points):
                mean += weights[k, i, t] * values[k, i, t]
                whole += weights[k, i, t] * votes[i]
            for t in range(points):
                spread += weights[k, i, t] * (values[k, i, t] - mean) ** 2
            statistics[k, 0, i], statistics[k, 1, i] = mean, np.sqrt(spread)
            squares[k, i] = spread + mean * mean
        for side in range(2):
            ranked = order[k][:: 1 - 2 * side]
            for tail in tails:
                edge = passed = 0.0
                for at in ranked:
                    i, t = divmod(at, points)
                    edge, passed = values[k, i, t], passed + weights[k, i, t] * votes[i]
                    if passed > whole * (tail + _SAME):
                        break
                for at in ranked:
                    i, t = divmod(at, points)
                    if abs(values[k, i, t] - edge) < _SAME:
                        break
                    statistics[k, 2 + side, i] += weights[k, i, t] / tail
    return squares, statistics


def off_middle(statistics: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Along the last axis, the share of the votes that lies between each value and the median."""
    order = statistics.argsort()
    ordered, upto = np.take_along_axis(statistics, order, -1), votes[order].cumsum(axis=-1)
    first = np.diff(ordered, prepend=-np.inf) > 0
    below = np.maximum.accumulate(np.where(first, upto - votes[order], 0), axis=-1)
    last = np.where(np.roll(first, -1, axis=-1), upto, 1)
    upto = np.minimum.accumulate(last[..., ::-1], axis=-1)[..., ::-1]
    off = np.empty(statistics.shape)
    np.put_along_axis(off, order, np.maximum(below - 0.5, 0.5 - upto).clip(0), -1)
    return off
