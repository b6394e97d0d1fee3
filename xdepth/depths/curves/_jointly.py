"""The mean along a multivariate curve of a point-cloud depth (POIFD section 2.3)."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..._engine import Output, sweep
from ..._frame import Frame, Weighting
from ..._frame.sides import compared
from ..._frame.weighting import Rule, ratio
from ..._scoring.cloud import CloudDepth


def joint_mean(frame: Frame, name: str, attrs: dict[str, Any], depth: CloudDepth) -> xr.DataArray:
    """The labelled mean of ``depth`` over the points where a curve has every component."""
    size = frame.source.sizes.get(frame.component, 1)
    depth.afford(frame)
    weighting = Weighting(frame)
    curves = compared(frame)
    most, total, weight = sweep(
        partial(_sums, depth, weighting.rule, len(curves)),
        [*curves, *weighting.fields],
        [Output("problem", combine=np.maximum), Output("curve"), Output("curve")],
        frame.axes,
        whole="sample",
        name=name,
        tile_size=size * min(max(int(1e7 / depth.time(frame.size, size)), 1), 1 << 15),
    )
    # Where no two curves are ever observed together, nothing has been compared.
    mean = total.holding(ratio(total.array, weight.array * np.where(most.array >= 2, 1, np.nan)))
    options = {key: value for key, value in depth.attrs.items() if key != "long_name"}
    attrs = options | attrs | frame.describe() | weighting.attrs
    return frame.label(mean, name, attrs)


def _sums(depth: CloudDepth, rule: Rule, count: int, *tiles: np.ndarray) -> list[np.ndarray]:
    problems, points = tiles[0].shape[:2]
    clouds = [tile.reshape(problems * points, tile.shape[2], -1) for tile in tiles[:count]]
    m = (~np.isnan(clouds[-1]).any(axis=2)).sum(axis=1).reshape(problems, points)
    values, weights = depth(*clouds).reshape(problems, points, -1), rule(m, *tiles[count:])
    seen = ~np.isnan(values)
    total = np.einsum("pt,ptn->pn", weights, np.where(seen, values, 0))
    return [m.max(axis=1), total, np.einsum("pt,ptn->pn", weights, seen)]
