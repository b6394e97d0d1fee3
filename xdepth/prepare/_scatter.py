"""Replace an axis by several, sending each of its entries to a given cell."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._engine import is_lazy
from ._kernels.stretches import AVERAGE, BLANK, COPY, apply_runs, find_runs
from ._labels import floating
from ._reports import refuse_hidden_steps


def scatter(
    array: Any,
    axis: int,
    positions: np.ndarray,
    cells: np.ndarray,
    shape: tuple[int, ...],
    drifting: bool,
) -> Any:
    """Floats with ``shape`` in place of ``axis``, and the entries at ``positions`` in ``cells``.

    Other cells are NaN. Two entries in one cell are averaged. A lazy result checks its blocks by
    ``refuse_hidden_steps``, which is told ``drifting``.
    """
    if is_lazy(array):
        from .._engine.reshaping import split_axis

        maker = partial(_maker, axis, drifting)
        return split_axis(
            maker, array, axis, positions, cells, shape, floating(array.dtype), "fold"
        )
    return _block(axis, shape, _plan(positions, cells, math.prod(shape), np.zeros(1, int)), array)


def _plan(
    positions: np.ndarray, cells: np.ndarray, size: int, edges: np.ndarray
) -> list[np.ndarray]:
    """The runs that fill ``size`` cells, for each of the source blocks that begin at ``edges``."""
    if len(edges) == 1 and (cells[1:] > cells[:-1]).all():
        runs = find_runs(COPY, cells, positions - edges[0])
        begins = np.append(0, runs[:, 1] + runs[:, 3])
        lengths = np.append(runs[:, 1], size) - begins
        blanks = np.column_stack([np.full_like(begins, BLANK), begins, begins, lengths])
        runs = np.concatenate([runs, blanks[lengths > 0]])
        return [runs[np.argsort(runs[:, 1], kind="stable")]]
    order = np.argsort(positions, kind="stable")
    positions, cells = positions[order], cells[order]
    first = np.full(size, np.iinfo(np.int64).max)
    np.minimum.at(first, cells, positions)
    again = first[cells] != positions
    empty = np.flatnonzero(first == np.iinfo(np.int64).max)
    plan: list[np.ndarray] = []
    bounds = np.append(np.searchsorted(positions, edges), len(positions))
    for edge, low, high in zip(edges, bounds, bounds[1:], strict=False):
        to, at, second = cells[low:high], positions[low:high] - edge, again[low:high]
        parts = [find_runs(COPY, to[~second], at[~second])]
        parts += [find_runs(AVERAGE, to[second], at[second])] if second.any() else []
        parts += [] if plan else [find_runs(BLANK, empty, empty)]
        plan.append(np.concatenate(parts))
    return plan


def _block(
    axis: int, shape: tuple[int, ...], plan: Sequence[np.ndarray], *blocks: np.ndarray
) -> np.ndarray:
    """One block of the result, laid out in memory like its first source."""
    lead = np.asarray(blocks[0])
    dtype = floating(lead.dtype)
    order = sorted(range(lead.ndim), key=lambda i: -abs(lead.strides[i]))
    sizes = [math.prod(shape) if i == axis else lead.shape[i] for i in order]
    place = order.index(axis)
    lines, inner = math.prod(sizes[:place]), math.prod(sizes[place + 1 :])
    out = np.empty(sizes, dtype)
    for block, runs in zip(blocks, plan, strict=True):
        source = np.require(np.asarray(block).transpose(order), dtype, ["C", "A"]).reshape(
            lines, -1
        )
        source.flags.writeable = False  # One compiled kernel serves read-only input too.
        apply_runs(source, runs, inner, out.reshape(lines, -1))
    out = out.transpose(np.argsort(order))
    return out.reshape(*lead.shape[:axis], *shape, *lead.shape[axis + 1 :])


def _checked_block(
    axis: int,
    shape: tuple[int, ...],
    plan: Sequence[np.ndarray],
    filled: np.ndarray,
    drifting: bool,
    *blocks: np.ndarray,
) -> np.ndarray:
    out = _block(axis, (math.prod(shape),), plan, *blocks)
    refuse_hidden_steps(np.moveaxis(out, axis, -1), filled, drifting)
    return out.reshape(*out.shape[:axis], *shape, *out.shape[axis + 1 :])


def _maker(
    axis: int,
    drifting: bool,
    shape: tuple[int, ...],
    positions: np.ndarray,
    cells: np.ndarray,
    edges: np.ndarray,
) -> Callable[..., np.ndarray]:
    """What makes a block of a lazy result from the source's chunks that begin at ``edges``."""
    plan = _plan(positions, cells, math.prod(shape), edges)
    return partial(_checked_block, axis, shape, plan, pd.unique(cells), drifting)
