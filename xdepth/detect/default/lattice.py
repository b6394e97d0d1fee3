"""Which grid points are neighbours, whatever the order in which the data stores them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..._frame import Frame
from ..._frame.align import index_of
from ..._frame.order import ascending


@dataclass(frozen=True)
class Lattice:
    """A grid with its dimensions in the order of their names and its labels ascending."""

    shape: tuple[int, ...]
    #: Where each point of the flattened lattice is stored, or None if it is stored in this order.
    order: np.ndarray | None

    @classmethod
    def of(cls, frame: Frame) -> "Lattice":
        sizes = [frame.source.sizes[name] for name in frame.grid]
        stored = np.arange(frame.points).reshape(sizes)
        for axis, name in enumerate(frame.grid):
            if index_of(frame.source, name) is not None:
                stored = stored[(*[slice(None)] * axis, ascending(frame.source[name]))]
        stored = stored.transpose(np.argsort([str(name) for name in frame.grid]))
        order = stored.ravel()
        shape = tuple(n for n in stored.shape if n > 1) or (1,)
        return cls(shape, order if (np.diff(order) < 0).any() else None)

    def restricted(self, kept: np.ndarray) -> Iterator[tuple["Lattice", np.ndarray, np.ndarray]]:
        """Lattices without the labels at which no point is ``kept`` (problem, stored point).

        Each comes with the problems that have it, and with where their points are stored.
        """
        stored = np.arange(kept.shape[1]) if self.order is None else self.order
        grid = kept[:, stored].reshape(-1, *self.shape)
        axes, box, sizes = set(range(1, grid.ndim)), np.ones_like(grid), []
        for axis in sorted(axes):
            along = grid.any(tuple(axes - {axis}), keepdims=True)
            along |= along.sum(axis, keepdims=True) < 2  # Every axis keeps its differences.
            box &= along
            sizes.append(along.sum(axis).ravel())
        key = np.where(kept.any(axis=1), np.ravel_multi_index(sizes, np.add(self.shape, 1)), 0)
        for each in np.unique(key[key > 0]):
            problems = np.flatnonzero(key == each)
            at = box[problems].reshape(len(problems), -1).nonzero()[1].reshape(len(problems), -1)
            yield Lattice(tuple(int(n[problems[0]]) for n in sizes), None), problems, stored[at]

    def steps(self) -> list[tuple[int, int, int]]:
        """The axis, lag and order of each difference: short and long first, then second ones."""
        return [
            (axis, _long(n) if long else 1, order)
            for order in (1, 2)
            for long in (False, True)
            for axis, n in enumerate(self.shape)
            if n > 1 or len(self.shape) == 1
        ]

    def offsets(self) -> np.ndarray:
        """The differences' lags in the flattened grid."""
        lags = [lag * math.prod(self.shape[axis + 1 :]) for axis, lag, _ in self.steps()]
        return np.array(lags, np.int64)

    def series_weights(self, weights: np.ndarray) -> np.ndarray:
        """Weights (problem, series, point): a difference has the smallest one of its points."""
        grid = weights.reshape(-1, *self.shape)
        out = np.zeros((len(grid), len(self.steps()) + 1, *self.shape))
        out[:, 0] = grid
        for k, (axis, lag, order) in enumerate(self.steps(), 1):
            least = grid.swapaxes(axis + 1, -1)
            for _ in range(order):
                least = np.minimum(least[..., :-lag], least[..., lag:])
            out[:, k].swapaxes(axis + 1, -1)[..., : least.shape[-1]] = least
        return out.reshape(*out.shape[:2], -1)

    def smooth(self, array: np.ndarray) -> np.ndarray:
        """Means over each point's neighbourhood, along the last axis."""
        from scipy.ndimage import uniform_filter

        grid = array.reshape(-1, *self.shape)
        window = [1, *(2 * max(n // 24, 1) + 1 for n in self.shape)]
        return uniform_filter(grid, window, mode="constant").reshape(array.shape).clip(0)


def _long(n: int) -> int:
    return max(round(n / 16), 2)
