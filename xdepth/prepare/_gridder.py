"""The work of ``to_grid`` on one tile of bare values."""

from typing import NoReturn

import numpy as np

from .._kernels.clean import clean
from ._kernels import regrid

RULES = {
    "linear": regrid.LINEAR,
    "nearest": regrid.NEAREST,
    "previous": regrid.PREVIOUS,
    "next": regrid.NEXT,
}
STATISTICS = {
    "mean": regrid.MEAN,
    "median": regrid.MEDIAN,
    "min": regrid.MIN,
    "max": regrid.MAX,
    "sum": regrid.SUM,
    "count": regrid.COUNT,
}


class Gridder:
    """A tile function. ``noise`` is the relative rounding error of x."""

    def __init__(self, grid: np.ndarray, how: str, max_gap: float, noise: float) -> None:
        self.how, self.max_gap = how, max_gap
        self.direction = -1 if grid[0] > grid[-1] else 1
        self.grid = grid = grid[:: self.direction].copy()
        steps = np.diff(grid)
        self.errors = noise, 1e-9 * float(steps.min()) if steps.size else 0.0
        self.guide = regrid.guide(grid)
        if how in STATISTICS:
            edges = np.append(grid[0] - steps[0] / 2, grid + np.append(steps, steps[-1]) / 2)
            self.bins = edges, regrid.guide(edges)

    def __call__(self, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        shape = y.shape[:-1]
        x, y = _rows(x), _rows(y)
        if self.how in STATISTICS:
            y = self._summarize(x, y)
            if self.max_gap:
                y = self._interpolate(_rows(np.broadcast_to(self.grid, y.shape)), _rows(y))
        else:
            y = self._interpolate(x, y)
        return y[:, :: self.direction].reshape(*shape, -1)

    def _interpolate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        out, rule = np.empty((len(y), len(self.grid))), RULES.get(self.how, regrid.LINEAR)
        if not regrid.interpolate(
            x, y, self.grid, self.guide, rule, self.max_gap, *self.errors, out
        ):
            self._refuse(x)
        return out

    def _summarize(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if np.isinf(x).any() or (self.how not in ("min", "max", "count") and np.isinf(y).any()):
            self._refuse(x)
        if self.how == "median":
            order = np.argsort(y)
            x, y = (_rows(np.take_along_axis(values, order, 1)) for values in (x, y))
        out = np.empty((len(y), len(self.grid)))
        regrid.summarize(x, y, *self.bins, STATISTICS[self.how], *self.errors, out)
        return out

    def _refuse(self, x: np.ndarray) -> NoReturn:
        name = "x" if np.isinf(x).any() else "data"
        raise ValueError(
            f"{name} has infinite values, on which to_grid cannot do arithmetic. Mask them: "
            f"{name}.where(numpy.isfinite({name}))."
        )


def _rows(tile: np.ndarray) -> np.ndarray:
    """Read-only C-ordered float64, copied only if need be: the kernels skip fill values."""
    if not (tile.dtype == np.float64 and tile.flags.c_contiguous and tile.flags.aligned):
        tile = clean(tile)
    rows = tile.reshape(-1, tile.shape[-1])
    rows.flags.writeable = False
    return rows
