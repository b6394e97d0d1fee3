"""Copy a tile of the user's values into the form that kernels expect."""

import numpy as np
from numpy.typing import DTypeLike

from .._compile.jit import kernel
from .lanes import prefetch

#: What netCDF returns for floats that were never written. The same number in 32 and 64 bits.
NETCDF_FILL = 9.969209968386869e36

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))
#: Lines of the source that are asked for before they are copied.
_AHEAD = 48


def clean(tile: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
    """A fresh, native, C-ordered copy in which everything unobserved is a quiet NaN."""
    if tile.ndim == 3 and tile.dtype in _FLOATS and tile.flags.aligned and _across(tile):
        copy = np.empty(tile.shape, dtype)
        _transpose(tile, copy)
    elif tile.dtype == dtype:
        copy = tile.copy()
    else:
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN, such as R's NA.
            copy = tile.astype(dtype, order="C")
    if tile.dtype.kind == "f":
        _blank(copy.reshape(-1), copy.dtype.type(NETCDF_FILL), copy.dtype.type(np.nan))
    return copy


def readable(tile: np.ndarray) -> np.ndarray:
    """The tile itself if it holds native floats in C order, else a clean copy.

    It is for kernels that take less time than a copy would, and test for ``NETCDF_FILL`` too.
    """
    if tile.dtype not in (np.float32, np.float64) or not (
        tile.flags.c_contiguous and tile.flags.aligned
    ):
        tile = clean(tile)
    tile = tile.view()
    tile.flags.writeable = False  # One compiled signature, whatever the user's flag.
    return tile


def rounded(values: np.ndarray, precision: np.dtype) -> np.ndarray:
    """Floats rounded to a narrower type, as float32. What is finite stays so."""
    try:
        with np.errstate(over="raise", under="ignore", invalid="ignore"):
            return values.astype(precision).astype(np.float32, copy=False)
    except FloatingPointError:
        with np.errstate(all="ignore"):
            narrow, most = values.astype(precision), np.finfo(np.float32).max
            beyond = np.isinf(narrow) & np.isfinite(values)
            return np.where(beyond, values.clip(-most, most), narrow).astype(np.float32)


def gapless(values: np.ndarray) -> bool:
    """True only if raw values are all observed: a quick test that huge ones fail too."""
    return values.dtype.kind != "f" or float(values.max()) < NETCDF_FILL


def exact_dtype(*dtypes: np.dtype) -> np.dtype:
    """The narrowest of float32, float64, int64 and uint64 that keeps these values apart."""
    common = np.result_type(*dtypes).newbyteorder("=")
    if common.kind in "iu" and common.itemsize == 8:
        return common
    return np.result_type(common, np.float32)


def _across(tile: np.ndarray) -> bool:
    """Whether a large tile's last axis runs across memory, where numpy copies slowly."""
    return tile.size > 1 << 15 and abs(tile.strides[2]) > 4 * tile.itemsize


@kernel
def _transpose(tile: np.ndarray, out: np.ndarray) -> None:
    """Copy eight lines of the source at a time, so that both sides use whole cache lines."""
    problems, columns, rows = tile.shape
    along_p, along_c, along_rows = tile.strides
    for block in range(rows // 8):
        for p in range(problems):
            for c in range(columns):
                if c % 8 == 0 or c == columns - 1:
                    ahead = p * along_p + c * along_c + (8 * block + _AHEAD) * along_rows
                    for i in range(8):
                        prefetch(tile, ahead + i * along_rows)
                for i in range(8):
                    at = np.uint64(8 * block + i)
                    out[p, c, at] = tile[p, c, at]
    for p in range(problems):
        for c in range(columns):
            for i in range(rows % 8):
                at = np.uint64(rows - 1 - i)
                out[p, c, at] = tile[p, c, at]


@kernel
def _blank(values: np.ndarray, fill: np.floating, nan: np.floating) -> None:
    for i in range(values.size):
        x = values[i]
        values[i] = x if (x == x) & (x != fill) else nan
