"""Solve one small positive system for each gap.

scipy's wrappers cost as much as such a system, and hold the GIL. So a kernel calls LAPACK.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import get_cython_function_address

from ..._compile.interrupt import checkpoint
from ..._compile.jit import kernel, native

_DPOSV = get_cython_function_address("scipy.linalg.cython_lapack", "dposv")
_LOWER = ord("L") * 0x01010101


def _call_typer(context: Any, address: Any, pointers: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [pointer] * len(pointers))
        values = [builder.extract_value(args[1], k) for k in range(len(pointers))]
        function = builder.inttoptr(args[0], kind.as_pointer())
        builder.call(function, [builder.inttoptr(value, pointer) for value in values])

    return types.void(address, pointers), build


def _call_plain(address: int, pointers: tuple[int, ...]) -> None:
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(pointers))(int(address))(*map(int, pointers))


_call = native(_call_typer, _call_plain)


@kernel
def _solve(
    dposv: int,
    matrix: np.ndarray,
    points: np.ndarray,
    sizes: np.ndarray,
    rows: np.ndarray,
    system: np.ndarray,
    options: np.ndarray,
    failed: np.ndarray,
) -> None:
    at = np.int64(options.ctypes.data)
    for k in range(len(sizes)):
        checkpoint()
        size, gap = sizes[k], points[k]
        if size == 0:
            continue
        for i in range(size):
            source, target, own = matrix[gap[i]], system[i * size + i : (i + 1) * size], gap[i:size]
            for j in range(len(own)):
                target[j] = source[np.uint64(own[j])]
        options[1] = size
        left, right = np.int64(system.ctypes.data), np.int64(rows[k].ctypes.data)
        _call(dposv, (at, at + 4, at + 8, left, at + 4, right, at + 12, at + 16))
        failed[k] = options[4] != 0


def solve_each(
    matrix: np.ndarray, points: np.ndarray, sizes: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """``rows[k] @ inv(matrix[gap, gap])``, where the gap is ``points[k, : sizes[k]]``."""
    found, failed = np.array(rows, float, order="C"), np.zeros(len(rows), bool)
    options = np.array([_LOWER, 0, *found.shape[1:], 0], np.int32)
    system = np.empty(found.shape[2] ** 2)
    _solve(_DPOSV, matrix, points, sizes, found, system, options, failed)
    for k in np.flatnonzero(failed):
        gap, own = points[k, : sizes[k]], found[k, :, : sizes[k]]
        own[:] = np.linalg.lstsq(matrix[np.ix_(gap, gap)], own.T)[0].T
    return found
