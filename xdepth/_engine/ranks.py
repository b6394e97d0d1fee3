"""Rank the data, within itself or against a reference, and hand the counts to a tile function."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._kernels.clean import exact_dtype
from .._kernels.ranks import ecdf
from .._kernels.ranks.ranking import rank_raw
from .ecdfs import Ecdf, columns, fits, prepare_reference
from .fields import Axes, Field, Output, Whole, is_lazy
from .sweep import sweep


class Ranks(NamedTuple):
    """Where each value of a tile (problem, point, row) stands among the observed reference."""

    #: Packed as ``_kernels.ranks.counts`` describes; the formulas read this form.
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
    reference: Field | Ecdf | None,
    fields: Sequence[Field],
    outputs: Sequence[Output],
    axes: Axes,
    *,
    name: str,
    tolerance: float | None = None,
    tile_size: int | None = None,
) -> list[Field]:
    """A ``sweep`` of ``func(ranks, *fields)``, where ``ranks`` is the ``Ranks`` of the tile.

    Tiles are (problem, point, row). Without a reference or a tolerance they hold every row.
    In a graph, ranking is a step of its own, which all functions of the same data share;
    ``tile_size`` applies to the step after it. ``tolerance`` is the error allowed in each count,
    as a share of m.
    """
    data = Field(data.array, "value", raw=True)
    basis = _basis(data, reference, axes, tolerance)
    inputs = [data, *basis]
    way = _on_ecdf if isinstance(basis, Ecdf) else rank_raw
    step = partial(_rank, way, exact_dtype(*(field.array.dtype for field in inputs[:2])))
    fused = partial(_rank_and_apply, step, len(inputs), func)
    if not any(is_lazy(field.array) for field in (*inputs, *fields)):
        return sweep(fused, [*inputs, *fields], outputs, axes, whole="sample", name=name)

    from . import lazy, plans

    streams = isinstance(basis, Ecdf) and fits(basis.knots.array.size)
    whole: Whole = None if streams else "sample"
    reduces = all(output.per != "value" for output in outputs)
    # A reference that is small enough to be sorted in memory keeps the data waiting only briefly.
    brief = isinstance(reference, Ecdf) or (reference is not None and fits(reference.array.size))
    arranged = plans.arrange(
        [*inputs, *fields], axes, whole, reduces=reduces, waits=not brief, searches=streams
    )
    if any(field.stored and field.stored.step for field in arranged):
        # The ranks of such large blocks cannot be kept for other functions.
        arrays = lazy.run(fused, arranged, outputs, axes, whole, None, name)
        return [Field(array, output.per) for array, output in zip(arrays, outputs, strict=True)]
    inputs, fields = arranged[: len(inputs)], arranged[len(inputs) :]
    kinds = [Output("value", dtype=np.int64), Output("point", dtype=np.int64)]
    ranked = lazy.each_block(lazy.task(step, inputs, kinds, axes, whole), inputs, axes, "rank")
    kinds_of = [Field(None, kind.per, raw=True) for kind in kinds]
    apply = lazy.task(partial(_apply, func), [*kinds_of, *fields], outputs, axes, whole, tile_size)
    blocks = lazy.each_block(partial(_unpack, apply), [Field(ranked, "value"), *fields], axes, name)
    arrays = lazy.assemble(blocks, outputs, axes, name)
    return [Field(array, output.per) for array, output in zip(arrays, outputs, strict=True)]


def _basis(
    data: Field, reference: Field | Ecdf | None, axes: Axes, tolerance: float | None
) -> Sequence[Field]:
    """What the data is ranked against: nothing but itself, a raw reference, or an ECDF."""
    if isinstance(reference, Ecdf):
        return reference
    sample = data if reference is None else Field(reference.array, "value", raw=True)
    if tolerance and is_lazy(sample.array):
        from .sketches import summarise

        if summary := summarise(sample, axes, tolerance, reference is None):
            return Ecdf(*summary)
    if reference is None:
        return []
    if is_lazy(data.array) and fits(sample.array.size):
        import dask.array

        return prepare_reference(sample.holding(dask.array.asarray(sample.array)), axes)
    return [Field(sample.array, "reference", raw=True)]


def _rank(
    way: Callable[..., Any], dtype: np.dtype, values: np.ndarray, *basis: np.ndarray
) -> Ranks:
    counts, m = way(dtype, values, *basis)
    return Ranks(counts.reshape(values.shape), m.reshape(values.shape[:2]))


def _on_ecdf(
    dtype: np.dtype, values: np.ndarray, knots: np.ndarray, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    flat = (-1, knots.shape[-1])
    knots = np.ascontiguousarray(knots, dtype).reshape(flat)
    return ecdf.look_up(columns(values, dtype), knots, np.ascontiguousarray(totals).reshape(flat))


def _rank_and_apply(
    step: Callable[..., Ranks], inputs: int, func: Callable[..., Any], *tiles: np.ndarray
) -> Any:
    return func(step(*tiles[:inputs]), *tiles[inputs:])


def _unpack(apply: Callable[..., Any], ranked: tuple[np.ndarray, ...], *blocks: np.ndarray) -> Any:
    return apply(*ranked, *blocks)


def _apply(func: Callable[..., Any], counts: np.ndarray, m: np.ndarray, *tiles: np.ndarray) -> Any:
    return func(Ranks(np.ascontiguousarray(counts), np.ascontiguousarray(m)), *tiles)
