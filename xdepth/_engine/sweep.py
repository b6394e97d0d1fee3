"""Apply a tile function to whole arrays, eagerly or lazily."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import eager
from .fields import Axes, Field, Output, Whole, is_lazy


def sweep(
    func: Callable[..., Any],
    fields: Sequence[Field],
    outputs: Sequence[Output],
    axes: Axes,
    *,
    whole: Whole,
    name: str,
    tile_size: int | None = None,
) -> list[Field]:
    """Call ``func`` on tiles of ``fields`` and assemble what it returns as ``outputs``.

    ``func`` gets one array per field and returns one per output. With p problems, n rows and
    t grid points in the tile, each has this shape, followed by its extra axes:

    ==================  ==========================  ============================
    per                 ``whole="sample"``, None    ``whole="curve"``, "problem"
    ==================  ==========================  ============================
    value, reference    (p, t, n)                   (p, n, t)
    curve               (p, n)                      (p, n)
    point               (p, t)                      (p, t)
    problem             (p,)                        (p,)
    ==================  ==========================  ============================

    Parameters
    ----------
    func
        Runs on many threads or workers at once, so it must be pure and picklable. Bind options
        with ``functools.partial``: equal calls then share their tasks.
    whole
        "sample": a tile has all rows, at some grid points. "curve": all grid points of some
        rows. "problem": both. None: neither, so chunks never move. A reference always has all
        its rows.
    name
        What the tasks are called on dask's dashboard.
    tile_size
        Values in a tile, where the default (up to 262,144) does not suit ``func``.

    Returns
    -------
    One field per output: lazy if any input is.
    """
    if any(is_lazy(field.array) for field in fields):
        from . import lazy, plans

        reduces = all(output.per != "value" for output in outputs)
        fields = plans.arrange(fields, axes, whole, tile_size, reduces=reduces)
        arrays = lazy.run(func, fields, outputs, axes, whole, tile_size, name)
    else:
        arrays = eager.run(func, fields, outputs, axes, whole, tile_size)
    return [Field(array, output.per) for array, output in zip(arrays, outputs, strict=True)]


def elementwise(func: Callable[..., np.ndarray], *arrays: Any) -> Any:
    """``func`` of arrays that broadcast, giving float64. In a graph it is one step, not several."""
    for array in arrays:
        if is_lazy(array):
            from dask.array.core import elemwise

            return elemwise(func, *arrays, dtype=np.float64)
    return func(*arrays)


def each_problem(func: Callable[..., np.ndarray | float], *tiles: np.ndarray) -> np.ndarray:
    """A tile function from a function of one problem."""
    return np.stack([func(*parts) for parts in zip(*tiles, strict=True)])
