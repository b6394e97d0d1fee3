"""The steps that curves take along one dimension: the values at their starts and at their ends.

A *fine* step starts at the sample's previous point. A *coarse* one starts further back, where
some curve on a coarser step of its own was last observed.
"""

from functools import partial, reduce
from typing import Any

import numpy as np

from .._engine import Axes, Field, Output, is_lazy, sweep
from .._engine.fields import Per
from .._frame.presence import is_observed
from .._frame.steps import Course

#: The start of a step that does not exist.
_NONE = np.iinfo(np.int64).max


def steps(
    fields: list[Field], used: Field, grid: list[Course], along: int, axes: Axes
) -> list[list[Field]]:
    """The fields at the steps' ends, at the fine steps' starts and, if any, at the coarse ones'.

    The fields and ``used``, the points that the sample has, are in order. Starts are NaN where
    there is no step.
    """
    axis, index = axes.groups()[2][along], [Output("point", (), np.int64, np.minimum)]
    shape = (*used.array.shape[: -len(grid)], *(course.size for course in grid))
    used = Field(np.broadcast_to(used.array, shape), "point", raw=True)
    coarse = [
        sweep(
            partial(_coarse, grid, along), [Field(field.array, "value", raw=True), used], index,
            axes, whole="curve", name="coarse-steps", tile_size=1 << 20,
        )[0].array
        for field in fields
        if field.per != "point"
    ]  # fmt: skip
    starts = [Field(reduce(np.minimum, coarse), "point", raw=True)]
    if not is_lazy(starts[0].array) and (starts[0].array == _NONE).all():
        if used.array.all():
            return [[_cut(f, axis, cut) for f in fields] for cut in (slice(1, None), slice(-1))]
        starts = []
    starts[:0] = sweep(
        partial(_fine, grid, along), [used], index, axes, whole="problem", name="fine"
    )
    return [fields, *([_at(field, start, axes) for field in fields] for start in starts)]


def _cut(field: Field, axis: int, cut: slice) -> Field:
    if field.array.shape[axis] == 1:
        return field
    return field.holding(field.array[(*[slice(None)] * axis, cut)])


def _at(field: Field, start: Field, axes: Axes) -> Field:
    per: Per = "point" if field.per == "point" else "value"
    fields = [Field(field.array, per), start._replace(raw=True)]
    outputs = [Output(per, dtype=np.result_type(field.array.dtype, np.float32))]
    return field.holding(sweep(_take, fields, outputs, axes, whole="curve", name="at")[0].array)


def _take(values: np.ndarray, start: np.ndarray) -> np.ndarray:
    start = start[:, None] if values.ndim == 3 else start
    if (none := start == _NONE).all():
        return np.broadcast_to(np.nan, values.shape)
    at = np.where(none, 0, start)
    taken = values.take(at.ravel(), -1) if len(at) == 1 else np.take_along_axis(values, at, -1)
    np.copyto(taken, np.nan, where=none)
    return taken


def _lines(tile: np.ndarray, grid: list[Course], along: int) -> np.ndarray:
    """A tile with its flat points laid out as the grid, the chosen dimension last."""
    shaped = tile.reshape(*tile.shape[:-1], *(course.size for course in grid))
    return np.moveaxis(shaped, along - len(grid), -1)


def _labels_used(used: np.ndarray, grid: list[Course], along: int) -> Any:
    return _lines(used, grid, along).any(tuple(range(1, len(grid))), keepdims=True)


def _previous(marked: np.ndarray) -> np.ndarray:
    """The last marked place before each along the last axis, or -1."""
    places = np.where(marked, np.arange(marked.shape[-1]), -1)
    return np.maximum.accumulate(np.insert(places[..., :-1], 0, -1, axis=-1), axis=-1)


def _flat(starts: np.ndarray, grid: list[Course], along: int) -> np.ndarray:
    """Places along the chosen dimension, as ``_lines`` lays them out, as flat points."""
    points = _lines(np.arange(np.prod([course.size for course in grid]))[None], grid, along)
    found = np.take_along_axis(points, starts.clip(0, grid[along].size - 1), axis=-1)
    found = np.where((starts < 0) | (starts == _NONE), _NONE, found)
    return np.moveaxis(found, -1, along - len(grid)).reshape(len(starts), -1)


def _fine(grid: list[Course], along: int, used: np.ndarray) -> np.ndarray:
    return _flat(_previous(_labels_used(used, grid, along)), grid, along)


def _coarse(grid: list[Course], along: int, values: np.ndarray, used: np.ndarray) -> np.ndarray:
    seen, none = is_observed(values, 3), np.full(used.shape, _NONE)
    if seen.all():
        return none
    seen, used = _lines(seen, grid, along), _labels_used(used, grid, along)
    course = grid[along]._replace(order=slice(None))
    flat = seen.reshape(len(seen), -1, course.size), used.reshape(len(used), -1)
    within = course.cover(*flat).reshape(seen.shape)
    rows = (within != seen).any(tuple(i for i in range(seen.ndim) if i != 1))
    if not rows.any():
        return none
    seen, within, used = seen[:, rows], within[:, rows], used[:, None]
    start = _previous(seen)
    own = seen & (start > _previous(used & ~within)) & (start < _previous(used))
    return _flat(np.where(own, start, _NONE).min(axis=1), grid, along)
