"""The fastest peer of each method for curves, as a call on a bare array of complete curves."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from fdars import depth, fdata, outliers

from benchmarks.timing import best

Peer = Callable[[np.ndarray], Any]


def _named(name: str) -> Peer:
    return lambda x: depth.functional_depth(x, name)


#: All are from fdars, which is written in Rust.
FDARS: dict[str, Peer] = {
    "mbd": lambda x: depth.modified_band_1d(x, x),
    "mei": lambda x: depth.modified_epigraph_index_1d(x, x),
    "fraiman_muniz": lambda x: depth.fraiman_muniz_1d(x, x),
    "modified_half_region": _named("modified_half_region"),
    "total_variation": _named("total_variation"),
    "band": lambda x: depth.band_1d(x, x),
    "half_region": _named("half_region"),
    "extremal": _named("extremal"),
    "extreme_rank_length": _named("extreme_rank_length"),
    "linfinity": _named("l_infinity"),
    "modal": lambda x: depth.modal_1d(x, x),
    "spatial": lambda x: depth.functional_spatial_1d(x, x),
    "random_projection": lambda x: depth.random_projection_1d(x, x, 1000),
    "deepest": fdata.depth_based_median,
    "trimmed_mean": lambda x: fdata.trim_mean(x, 0.2),
    "boxplot": depth.functional_boxplot,
    "outliergram": outliers.outliergram,
    "tvd_outliers": outliers.tvdmss,
    "muod": outliers.muod,
}


def beside_fdars(name: str, da: xr.DataArray) -> str:
    """A method's milliseconds on (curve, t), and in brackets how many times faster than fdars."""
    ours = best(partial(getattr(da.depth, name), "t"), 0.1)
    theirs = best(partial(FDARS[name], da.values), 0.1, warm=False)
    return f"{1e3 * ours:.2f} ({theirs / ours:.{2 if theirs < ours else 1}f})"
