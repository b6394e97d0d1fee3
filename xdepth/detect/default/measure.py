"""From curves to their traits, in four passes over the sample.

The pointwise median and MAD set the plainly odd curves aside. The remaining *members* give the
mean and variance of values and increments at each point. Moments, unlike medians, let a member
be measured against the others alone, so members and new curves are judged on the same terms.
"""

import numpy as np

from ..._engine import Axes, Field, Output, sweep
from ..._frame import Frame
from ..._frame.values import refuse_infinite
from ..._kernels.robust import NORMAL, median_mad, median_scale
from ._kernels import traits
from ._kernels.robust_fences import LEAST
from .layout import Layout
from .views import Views

_POINT, _PROBLEM = Output("point"), Output("problem")
#: No point's scale is below this share of the mean scale, as where all curves start from 0.
_FLOOR = 0.1
#: How many times its sampling variance the centre's variation must be.
_CLEAR = 15


def measure(
    frame: Frame, sample: Field, data: Field | None, weights: Field, axes: Axes
) -> tuple[Views, list[Field], list[Field]]:
    """The views, and for each the columns of ``detect.default._kernels.traits`` of the sample and the data."""
    rough = sweep(location, [sample], [_POINT] * 3, axes, whole="sample", name="outliers-median")
    views = Views.of(frame, [sample] if data is None else [data, sample], rough[2], axes)
    run, layout = views.run, views.layout
    centre, scale, trust, unit = run(
        _settle, [*rough, weights], [*[_POINT] * 3, _PROBLEM], "problem"
    )
    (apart,) = run(_distances, [sample, centre, scale, trust], [Output("curve", (3,))], "curve")
    (member,) = run(_members, [apart, views.left_out], [Output("curve")], "problem")
    series = len(layout.steps()) + 1
    (sums,) = run(_moments, [sample, centre, unit, member], [Output("point", (series, 3))], "curve")
    kinds = [Output("point", (series, 4)), _POINT, Output("problem", (layout.blocks()[1],))]
    model = run(_model, [_raw(sums), centre, unit, weights], kinds, "problem")
    model[0] = _raw(model[0])

    columns = [Output("curve", (traits.COLUMNS,))]
    (known,) = run(_describe, [sample, centre, unit, member, *model], columns, "curve")
    if data is None:
        return views, known, known
    # A curve of the data that is also a member, as when the reference is a part of the data.
    hashes = [Output("curve", dtype=np.uint64)]
    own, theirs = (run(_fingerprints, [field], hashes, "curve")[0] for field in (data, sample))
    among = [[Field(field.array, "reference", raw=True) for field in f] for f in (theirs, member)]
    (inside,) = run(_recognise, [_raw(own), *among], [Output("curve")], "problem")
    (new,) = run(_describe, [data, centre, unit, inside, *model], columns, "curve")
    return views, known, new


def _raw(fields: list[Field]) -> list[Field]:
    return [field._replace(raw=True) for field in fields]


def location(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The median, a robust standard deviation and the count, along the last axis."""
    refuse_infinite(values, "outliers")
    return median_scale(values)


def floored(centre: np.ndarray, scale: np.ndarray, m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positive scales along the last axis, and a typical one."""
    scale = np.where(m > 1, scale, np.nan)
    unit = median_mad(np.where(scale > 0, scale, np.nan))[0]
    size = np.nan_to_num(np.fmax.reduce(abs(centre), axis=-1))
    unit = np.fmax(unit, 1e-12 * size)
    unit[unit == 0] = 1e-12
    return np.fmax(scale, _FLOOR * unit[..., None]), unit


def frozen(runs: np.ndarray) -> np.ndarray:
    """Which curves repeat a value for far longer than the rest, from their trait ``STUCK``.

    Such curves can lie amid the others, as zeros do in skewed data. They then pile up at one
    end of every other trait, which reads as a long tail at the other end and hides outliers.
    """
    median, mad, m = median_mad(runs)
    far = runs > (median + np.maximum(3 * NORMAL * mad, np.log(3)))[..., None]
    return far & (m - far.sum(axis=-1) >= LEAST)[..., None]


def _settle(layout: Layout, *tiles: np.ndarray) -> tuple[np.ndarray, ...]:
    centre, scale, m, weights = tiles
    scale, unit = floored(centre, scale, np.where(weights > 0, m, 0))
    # A MAD of a few values can be far too small by chance.
    around = layout.smooth(m * np.minimum(scale / unit[:, None], 1e6))
    around *= unit[:, None] / np.maximum(layout.smooth(m), 1e-9)
    scale = (m * scale + traits.BORROWED * around) / (m + traits.BORROWED)
    return centre, scale, weights * np.maximum(m - 2, 0), unit


def _distances(
    layout: Layout, values: np.ndarray, centre: np.ndarray, scale: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    out = np.empty((*values.shape[:2], 3))
    traits.distances(values, centre, scale, trust, out)
    return out


def _members(layout: Layout, apart: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    apart = np.where(left_out[..., None] > 0, np.nan, apart)
    logs = np.log(apart[..., :2].transpose(0, 2, 1) + 0.05)
    median, mad, _ = median_mad(logs)
    limit = median + np.maximum(1.5 * NORMAL * mad, 0.5)
    return (logs <= limit[..., None]).all(axis=1) & ~frozen(np.log(apart[..., 2] + 3))


def _moments(
    layout: Layout, values: np.ndarray, centre: np.ndarray, unit: np.ndarray, member: np.ndarray
) -> np.ndarray:
    offsets = layout.offsets()
    out = np.zeros((len(values), len(offsets) + 1, 3, values.shape[2]))
    traits.moments(values, centre, unit, member, offsets, out)
    return np.moveaxis(out, -1, 1)


def _model(
    layout: Layout, sums: np.ndarray, centre: np.ndarray, unit: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, total, squares = sums.transpose(3, 0, 2, 1)
    weights = layout.series_weights(weights)
    mean = total / np.maximum(count, 1)
    freedom = np.where(weights > 0, count - 1, 0).clip(0)
    squares = np.where(freedom > 0, squares - total * mean, 0).clip(0)
    around = layout.smooth(squares) / np.maximum(layout.smooth(freedom), 1e-9)
    typical = (np.sqrt(around) * freedom).sum(axis=-1) / np.maximum(freedom.sum(axis=-1), 1)
    least = (_FLOOR * np.maximum(typical, 1e-4)[..., None]) ** 2
    squares = np.maximum(squares + traits.BORROWED * around, least * (freedom + traits.BORROWED))

    trust = weights[:, 0] * count[:, 0]
    pattern = np.nan_to_num(centre) / unit[:, None]
    precision = trust * (freedom[:, 0] + traits.BORROWED) / squares[:, 0]
    level = (precision * (pattern + mean[:, 0])).sum(axis=1)
    pattern -= (level / np.maximum(precision.sum(axis=1), 1e-300))[:, None]
    # A centre that is flat but for sampling noise has no amplitude.
    strength = (precision * (pattern + mean[:, 0]) ** 2).sum(axis=1)
    pattern[strength < _CLEAR * np.where(trust > 0, weights[:, 0], 0).sum(axis=1)] = np.nan
    blocks, number = layout.blocks()
    slots = blocks + number * np.arange(len(trust))[:, None]
    sizes = np.bincount(slots.ravel(), trust.ravel(), number * len(trust)).reshape(-1, number)
    model = np.stack([count, mean, squares, weights], axis=2)
    return np.moveaxis(model, -1, 1), pattern, sizes


def _describe(
    layout: Layout,
    values: np.ndarray,
    centre: np.ndarray,
    unit: np.ndarray,
    member: np.ndarray,
    model: np.ndarray,
    pattern: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    out = np.full((*values.shape[:2], traits.COLUMNS), np.nan)
    model = np.moveaxis(model, 1, -1).copy()
    offsets, blocks = layout.offsets(), layout.blocks()[0]
    traits.describe(values, centre, unit, member, offsets, model, pattern, blocks, sizes, out)
    return out


def _fingerprints(layout: Layout, values: np.ndarray) -> np.ndarray:
    refuse_infinite(values, "outliers")
    out = np.empty(values.shape[:2], np.uint64)
    traits.fingerprints(values.view(np.uint64), out)
    return out


def _recognise(
    layout: Layout, own: np.ndarray, known: np.ndarray, member: np.ndarray
) -> np.ndarray:
    return np.array(
        [np.isin(a, b[c > 0]) for a, b, c in zip(own, known, member, strict=True)], np.float64
    )
