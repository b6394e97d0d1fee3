"""Rank the data, within itself or against a reference, and hand the counts to a tile function."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._kernels import ladder
from .._kernels.clean import clean, exact_dtype
from .._kernels.ranks import rank
from .fields import Axes, Field, Output, is_lazy
from .sweep import sweep


class Ranks(NamedTuple):
    """Where each value of a tile (problem, point, row) stands among the observed reference."""

    #: Packed as ``_kernels.ranks`` describes; the formulas read this form.
    counts: np.ndarray
    #: Observed reference values at each (problem, point).
    m: np.ndarray

    @property
    def below(self) -> np.ndarray:
        """Reference values strictly below, or -1 where the value is unobserved."""
        return self.counts.view(np.int32)[..., 0::2]

    @property
    def above(self) -> np.ndarray:
        """Reference values strictly above, or -1 where the value is unobserved."""
        return self.counts.view(np.int32)[..., 1::2]


def sweep_ranks(
    func: Callable[..., Any],
    data: Field,
    reference: Field | None,
    fields: Sequence[Field],
    outputs: Sequence[Output],
    axes: Axes,
    *,
    name: str,
    tolerance: float | None = None,
) -> list[Field]:
    """A ``sweep`` of ``func(ranks, *fields)``, where ``ranks`` is the ``Ranks`` of the tile.

    Tiles are (problem, point, row). Without a reference or a tolerance they hold every row.
    In a graph, ranking is a step of its own, which all functions of the same data share.
    ``tolerance`` is the error allowed in each count, as a share of m.
    """
    inputs = [Field(data.array, "value", raw=True)]
    if reference is not None:
        inputs.append(Field(reference.array, "reference", raw=True))
    dtype = exact_dtype(*(field.array.dtype for field in inputs))
    if not any(is_lazy(field.array) for field in (*inputs, *fields)):
        fused = partial(_rank_and_apply, func, dtype, len(inputs))
        return sweep(fused, [*inputs, *fields], outputs, axes, whole="sample", name=name)

    kinds = [Output("value", dtype=np.int64), Output("point", dtype=np.int64, combine=np.maximum)]
    counts, m = sweep(partial(_rank, dtype), inputs, kinds, axes, whole="sample", name="rank")
    ranked = [counts._replace(raw=True), m._replace(raw=True)]
    return sweep(
        partial(_apply, func), [*ranked, *fields], outputs, axes, whole="sample", name=name
    )


def _rank(dtype: np.dtype, values: np.ndarray, reference: np.ndarray | None = None) -> Ranks:
    if reference is None:
        counts, m = rank(_columns(values, dtype))
    else:
        counts, m = ladder.look_up(
            _columns(values, dtype), *ladder.build(_columns(reference, dtype))
        )
    return Ranks(counts.reshape(values.shape), m.reshape(values.shape[:2]))


def _columns(tile: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return clean(tile, dtype).reshape(-1, tile.shape[2])


def _rank_and_apply(func: Callable[..., Any], dtype: np.dtype, n: int, *tiles: np.ndarray) -> Any:
    return func(_rank(dtype, *tiles[:n]), *tiles[n:])


def _apply(func: Callable[..., Any], counts: np.ndarray, m: np.ndarray, *tiles: np.ndarray) -> Any:
    return func(Ranks(np.ascontiguousarray(counts), np.ascontiguousarray(m)), *tiles)
