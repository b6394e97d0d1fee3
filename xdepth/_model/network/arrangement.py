"""From a call's fields to whole networks in a fixed order, and back."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._engine import Axes, Field, Output, sweep
from ..._frame import Frame
from .fitting import Network, Timeline


class Result(NamedTuple):
    """An array that a job returns: per member and "value", "curve", "point" or "problem"."""

    per: Any
    dtype: Any
    #: What is given where nothing is observed.
    blank: float


class Task(NamedTuple):
    """A job on a network, whose timeline is in the stored order of its curves."""

    job: Callable[[Network], Sequence[np.ndarray]]
    results: tuple[Result, ...]
    timeline: Timeline
    order: np.ndarray


def member_axis(frame: Frame, neighbours: Hashable) -> int:
    """Check ``neighbours=``."""
    if not isinstance(neighbours, Hashable) or neighbours not in frame.source.dims:
        raise ValueError(
            f"neighbours names one dimension of the data, whose members explain each other, not "
            f"{neighbours!r}. The data has {frame.source.dims}."
        )
    if neighbours not in frame.batch or neighbours == frame.component:
        raise ValueError(
            f"neighbours={neighbours!r} must index independent problems, but it is part of dim, "
            f"sample, along or component, or the reference lacks it."
        )
    return frame.batch.index(neighbours)


def over_networks(task: Task, array: Any, axes: Axes, axis: int | None) -> list[Field]:
    """Run a task on each network along a batch ``axis`` of an array, or on each problem alone."""
    extra = array.shape[axes.ndim :]
    if axis is None:
        outputs = [Output(each.per, extra, each.dtype) for each in task.results]
        field = Field(array, "value", raw=True)
        return sweep(partial(_apart, task), [field], outputs, axes, whole="problem", name="breaks")

    # For the engine the members are rows, so that they stay together.
    last, members = axes.batch - 1, array.shape[axis]
    array = np.moveaxis(array, axis, last)
    outputs = [
        Output(each.per, (members,) * (each.per in ("point", "problem")) + extra, each.dtype)
        for each in task.results
    ]
    found = sweep(
        partial(_together, task, members),
        [Field(array, "value", raw=True)],
        outputs,
        Axes(last, axes.rows + 1, axes.grid),
        whole="problem",
        name="network",
    )
    fields = []
    for each in found:
        result = each.array
        if each.per in ("point", "problem"):
            result = np.swapaxes(result, last, axes.ndim).squeeze(axes.ndim)
        fields.append(each.holding(np.moveaxis(result, last, axis)))
    return fields


def _together(task: Task, members: int, tile: np.ndarray) -> list[np.ndarray]:
    """``tile`` is (network, member and curve, point), and then any components."""
    parts = math.prod(tile.shape[3:])
    values = tile.reshape(len(tile), members, -1, tile.shape[2], parts)
    found = [_run(task, each[..., k], True) for each in values for k in range(parts)]
    results = []
    for kind, own in zip(task.results, zip(*found, strict=True), strict=True):
        whole = np.stack(own) if len(own) > 1 else own[0][None]
        whole = np.moveaxis(whole.reshape(len(tile), parts, *whole.shape[1:]), 1, -1)
        whole = whole.swapaxes(1, 2) if kind.per == "point" else whole
        if kind.per in ("value", "curve"):
            whole = whole.reshape(len(tile), -1, *whole.shape[3:])
        results.append(whole if tile.ndim > 3 else whole[..., 0])
    return results


def _apart(task: Task, tile: np.ndarray) -> list[np.ndarray]:
    """Problems that have the same curves and points are worked on at once."""
    seen = np.isfinite(tile)
    patterns = np.packbits(np.hstack([seen.any(1), seen.any(2)]), 1)
    groups = np.unique(patterns, axis=0, return_inverse=True)[1].ravel()
    results = _blank(task, tile.shape)
    for group in range(groups.max() + 1):
        for whole, part in zip(results, _run(task, tile[groups == group], False), strict=True):
            whole[groups == group] = part
    return results


def _blank(task: Task, shape: tuple[int, ...]) -> list[np.ndarray]:
    return [
        np.full([shape[k] for k in _AXES[each.per]], each.blank, each.dtype)
        for each in task.results
    ]


_AXES = {"value": (0, 1, 2), "curve": (0, 1), "point": (0, 2), "problem": (0,)}


def _run(task: Task, values: np.ndarray, linked: bool) -> list[np.ndarray]:
    """The job on (member, curve, point), without what is never observed, and in order."""
    known, times, cycles, drift = task.timeline
    seen = np.isfinite(values)
    members = np.flatnonzero(seen[:, :known].any((1, 2)))
    points = task.order[seen[:, :known].any((0, 1))[task.order]]
    curves = np.flatnonzero(seen.any((0, 2)))
    if times is not None and np.isnan(times[curves]).any():
        times = None
    # Curves without a time are put in an order that depends on their values alone.
    key = values.sum((0, 2), float, where=seen) if times is None else times
    del seen
    curves = curves[np.lexsort((key[curves], curves >= known))]
    known = int((curves < known).sum())
    if not len(members):
        return _blank(task, values.shape)

    def read(part: slice) -> np.ndarray:
        return values[members[part]].take(curves, 1).take(points, 2).astype(float, copy=False)

    when = None if times is None else times[curves]
    timeline = Timeline(known, when, cycles[:, curves[:known]], drift)
    with np.errstate(all="ignore"):
        found = task.job(Network(read, (len(members), len(curves), len(points)), timeline, linked))
    kept = members, curves, points
    if all(np.array_equal(at, range(n)) for at, n in zip(kept, values.shape, strict=True)):
        return list(found)
    results = _blank(task, values.shape)
    for whole, part, kind in zip(results, found, task.results, strict=True):
        whole[np.ix_(*(kept[k] for k in _AXES[kind.per]))] = part
    return results
