"""Move stretches of an axis to new places."""

import numpy as np

from ..._compile.jit import kernel
from ..._kernels.clean import NETCDF_FILL

#: What a run does to its cells. Runs are rows of (action, first cell, first source, length).
BLANK, COPY, AVERAGE = 0, 1, 2


def find_runs(action: int, cells: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """The stretches in which cells and sources both advance by one."""
    begins = np.ones(len(cells), bool)
    begins[1:] = (np.diff(cells) != 1) | (np.diff(sources) != 1)
    at = np.flatnonzero(begins)
    runs = np.empty((len(at), 4), np.int64)
    runs[:, 0], runs[:, 1], runs[:, 2] = action, cells[at], sources[at]
    runs[:, 3] = np.append(at[1:], len(cells))[: len(at)] - at
    return runs


@kernel
def apply_runs(source: np.ndarray, runs: np.ndarray, inner: int, out: np.ndarray) -> None:
    """Carry out the runs on each line, in which a step of the axis is ``inner`` values long."""
    fill, nan = out.dtype.type(NETCDF_FILL), out.dtype.type(np.nan)
    for line in range(out.shape[0]):
        for r in range(runs.shape[0]):
            action = runs[r, 0]
            to, at = np.uint64(runs[r, 1] * inner), np.uint64(runs[r, 2] * inner)
            count = np.uint64(runs[r, 3] * inner)
            if action == COPY:
                for i in range(count):
                    x = source[line, at + i]
                    out[line, to + i] = x if (x == x) & (x != fill) else nan
            elif action == BLANK:
                for i in range(count):
                    out[line, to + i] = nan
            else:
                for i in range(count):
                    x, y = source[line, at + i], out[line, to + i]
                    if x == x and x != fill:
                        out[line, to + i] = x / 2 + y / 2 if y == y else x
