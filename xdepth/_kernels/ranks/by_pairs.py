"""Counts in a small sample, by comparing every pair: vectors beat sorting it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..._compile.jit import kernel, native
from .counts import UNOBSERVED

#: Bytes of values that meet each sample value at once: two to four vector registers.
_WIDTH = 64


def rank(values: np.ndarray, counts: np.ndarray, observed: np.ndarray) -> None:
    """Fill in the counts and the number observed of clean values among themselves."""
    _within(values, counts, observed, *_scratch(values))


def count(values: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The counts and the number observed of clean values against a sample."""
    counts, observed = np.empty(values.shape, np.int64), np.empty(len(values), np.int64)
    _against(values, sample, counts, observed, *_scratch(values))
    return counts, observed


def _scratch(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for a column and two integers for each value, with a vector to spare."""
    size = values.shape[1] + _WIDTH // values.itemsize
    first, second = np.empty((2, size), f"i{values.itemsize}")
    return np.zeros(size, values.dtype), first, second


def _counter(relation: str) -> Any:
    """``count(x, at, y, out)``: how many y stand in this relation to each x of a vector.

    numba's own vectoriser keeps such sums in memory, and as 64-bit integers. The vector is
    ``x[at:]``, and goes to ``out[at:]``. All arrays are contiguous, and their items equally wide.
    """

    def count(typing: Any, x: Any, at: Any, y: Any, out: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
            lanes = 8 * _WIDTH // x.dtype.bitwidth
            xs, ys, outs = (
                context.make_array(signature.args[k])(context, builder, args[k]) for k in (0, 2, 3)
            )
            values, sums = (ir.VectorType(context.get_data_type(a.dtype), lanes) for a in (x, out))

            def vector(array: Any, kind: Any) -> Any:
                return builder.bitcast(builder.gep(array.data, [args[1]]), kind.as_pointer())

            if isinstance(x.dtype, types.Float):
                compare = builder.fcmp_ordered
            else:
                compare = builder.icmp_signed if x.dtype.signed else builder.icmp_unsigned
            own = builder.load(vector(xs, values), align=1)
            total = cgutils.alloca_once_value(builder, sums(None))
            first = ir.IntType(32)(0)
            with cgutils.for_range(builder, ys.nitems) as loop:
                one = builder.insert_element(
                    own, builder.load(builder.gep(ys.data, [loop.index])), first
                )
                each = builder.shuffle_vector(one, one, ir.VectorType(first.type, lanes)(None))
                holds = builder.sext(compare(relation, each, own), sums)
                builder.store(builder.sub(builder.load(total), holds), total)
            builder.store(builder.load(total), vector(outs, sums), align=1)

        fit = all(a.layout == "C" and a.dtype.bitwidth == x.dtype.bitwidth for a in (x, y, out))
        return (types.void(x, types.intp, y, out), build) if fit and x.dtype == y.dtype else None

    def plain(x: np.ndarray, at: int, y: np.ndarray, out: np.ndarray) -> None:
        vector = slice(at, at + _WIDTH // x.itemsize)
        out[vector] = {"<": np.less, ">": np.greater}[relation].outer(y, x[vector]).sum(axis=0)

    return native(count, plain)


_count_below, _count_above = _counter("<"), _counter(">")


@kernel
def _within(
    values: np.ndarray,
    counts: np.ndarray,
    observed: np.ndarray,
    x: np.ndarray,
    below: np.ndarray,
    equal: np.ndarray,
) -> None:
    """Equal values have the same number below them, so a tally of those gives the number above."""
    rows = values.shape[1]
    for c in range(values.shape[0]):
        m = 0
        for i in range(rows):
            x[i], equal[i] = values[c, i], 0
            m += values[c, i] == values[c, i]
        for at in range(0, rows, _WIDTH // x.itemsize):
            _count_below(x, at, x[:rows], below)
        for i in range(rows):
            equal[np.uint64(below[i])] += 1
        equal[0] -= rows - m  # Nothing is below NaN.
        for i in range(rows):
            b = np.int64(below[i])
            packed = b | (m - b - equal[np.uint64(b)]) << 32
            counts[c, i] = packed | UNOBSERVED * (x[i] != x[i])
        observed[c] = m


@kernel
def _against(
    values: np.ndarray,
    sample: np.ndarray,
    counts: np.ndarray,
    observed: np.ndarray,
    x: np.ndarray,
    below: np.ndarray,
    above: np.ndarray,
) -> None:
    rows = values.shape[1]
    for c in range(values.shape[0]):
        for i in range(rows):
            x[i] = values[c, i]
        for at in range(0, rows, _WIDTH // x.itemsize):
            _count_below(x, at, sample[c], below)
            _count_above(x, at, sample[c], above)
        for i in range(rows):
            counts[c, i] = below[i] | np.int64(above[i]) << 32 if x[i] == x[i] else UNOBSERVED
        m = 0
        for j in range(sample.shape[1]):
            m += sample[c, j] == sample[c, j]
        observed[c] = m
