"""The passes over the data.

A small problem is fitted and judged at once. A large sample is stood for by a *panel* of its
curves, so that time is linear and memory bounded; its norm then judges any curves, tile by tile.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._engine import Axes, Field, Output, is_lazy, sweep
from ..._frame import Frame
from ..._frame.steps import courses
from ..._frame.values import refuse_infinite
from ..._frame.weighting import Rule, Weighting
from .._coarser import among
from . import peers, views
from .lattice import Lattice

#: No value can be judged at a point with fewer sample curves.
_JUDGED = 3
#: A sample is fitted whole up to this many values, within these limits on its curves.
#: Beyond, its panel has half as many.
_VALUES, _FEWEST, _MOST = 1 << 23, 128, 2048
#: The values in a tile. A fit makes many calls, so small tiles would be slow.
_TILE = 1 << 19


class Sides(NamedTuple):
    """Curves with their context taken out, followed by the raw ones if those differ."""

    sample: list[Field]
    #: None if the sample is judged itself.
    data: list[Field] | None
    #: What the data should be, if that is not the median of the others.
    expected: list[Field]
    axes: Axes
    #: The options that they and the weights depend on.
    key: tuple[Any, ...]


class _Setting(NamedTuple):
    lattice: Lattice
    level: float
    detail: bool
    #: How many tiles make a side, and whether the data has tiles of its own.
    forms: int
    new: bool


def verdicts(frame: Frame, sides: Sides, level: float, detail: bool) -> list[Field]:
    """The fields of ``views.Verdicts.arrays``."""
    axes, data = sides.axes, sides.data or sides.sample
    lattice = frame.keep(partial(Lattice.of, frame), "lattice")
    setting = _Setting(lattice, level, detail, len(data), sides.data is not None)
    key = ("outliers", *sides.key)
    weights, left_out, coarse, few = _views(frame, sides, key)
    judged = [coarse, few, *data, *sides.expected]
    kinds = np.float64, np.int8, np.int64, np.int64, np.float64
    outputs = [Output("curve", dtype=kind) for kind in kinds]
    outputs += [Output("value"), Output("value", dtype=bool)] * detail
    run = partial(sweep, outputs=outputs, axes=axes, name="outliers", tile_size=_TILE)
    most = min(max(_VALUES // frame.points, _FEWEST), _MOST)

    if max(frame.size, frame.curves) <= most and not frame.fitted:
        known = [Field(f.array, "reference") for f in sides.sample] if setting.new else []
        # As a reference, the flags have the sample's rows.
        flags = Field(left_out.array, "reference" if setting.new else "value", raw=True)
        fields, tile = [weights, flags, *known, *judged], partial(_fit_and_judge, setting)
        return run(tile, fields, whole="problem")

    panel = frame.size if frame.size <= most else most // 4 * 2  # Even, for ``evenly``.
    fit = partial(_norms, setting, sides, weights, left_out, panel)
    lazy = is_lazy(weights.array)  # Then the points of a coarser step depend on the data.
    norms = fit() if lazy or not frame.fitted else frame.keep(fit, *key, level, _digest(weights))
    tile = partial(_judge, setting)
    return run(tile, [norms, *judged], whole="curve")


def _digest(weights: Field) -> str:
    return np.packbits(weights.array > 0).tobytes().hex()


def _views(frame: Frame, sides: Sides, key: tuple[Any, ...]) -> list[Field]:
    """The weights (..., view) of each value, and what ``Coarser`` says of the curves.

    That is which of the sample's and of the data's are coarse, and whether few are finer.
    """
    axes, sample = sides.axes, sides.sample[-1]
    weights = frame.keep(partial(_weights, frame, sample, axes), *key, "weights")
    live, grid = weights.holding(weights.array > 0), frame.keep(partial(courses, frame), "courses")
    steps = frame.keep(partial(among, [sample], live, grid, axes), *key, "steps")
    if sides.data and (steps or among(sides.data[-1:], live, grid, axes)):
        steps = among([sides.data[-1], sample], live, grid, axes)
    if steps is None:
        nobody = np.zeros((1,) * axes.ndim, bool)
        others = [Field(nobody, per) for per in ("curve", "curve", "problem")]  # type: ignore[arg-type]
        return [weights.holding(weights.array[..., None]), *others]
    both = np.stack(np.broadcast_arrays(weights.array, weights.array * steps.points.array), axis=-1)
    coarse = [Field(flags, "curve") for flags in steps.coarse[::-1]]
    return [weights.holding(both), *coarse, Field(steps.few, "problem")]


def _weights(frame: Frame, sample: Field, axes: Axes) -> Field:
    """The weight of one curve's value at each point: 0 where too few are observed."""
    weighting, added = Weighting(frame), tuple(range(frame.axes.batch, axes.batch))
    (m,) = sweep(_count, [sample], [Output("point")], axes, whole="curve", name="outliers-count")
    fields = [m, *(f.holding(np.expand_dims(f.array, added)) for f in weighting.fields)]
    weigh = partial(_weigh, weighting.rule)
    return sweep(weigh, fields, [Output("point")], axes, whole="problem", name="outliers-weights")[
        0
    ]


def _count(values: np.ndarray) -> np.ndarray:
    if np.isfinite(values).all():
        return np.full(values.shape[::2], values.shape[1])
    refuse_infinite(values, "outliers")
    return np.count_nonzero(values == values, axis=1)


def _weigh(rule: Rule, m: np.ndarray, *tiles: np.ndarray) -> np.ndarray:
    return np.where(m >= _JUDGED, rule(m, *tiles) / np.maximum(m, 1), 0)


def _in_view(part: views.Part, left_out: np.ndarray, tiles: Sequence[np.ndarray]) -> Any:
    """The sample's curves in a part. The finer view leaves out the coarse ones."""
    if part.view == 0 and left_out.any():
        tiles = [np.where(left_out[..., None] > 0, np.nan, tile) for tile in tiles]
    return part.curves(tiles)


@np.errstate(all="ignore")
def _fit_and_judge(
    setting: _Setting, weights: np.ndarray, left_out: np.ndarray, *tiles: np.ndarray
) -> list[np.ndarray]:
    known, (coarse, few, *rest) = (
        tiles[: setting.forms * setting.new],
        tiles[setting.forms * setting.new :],
    )
    data, expected = rest[: setting.forms], [*rest[setting.forms :], None][0]
    results = views.Verdicts(data[0].shape, setting.detail)
    if setting.new:
        refuse_infinite(data[-1], "outliers")
    for part in views.parts(setting.lattice, weights):
        curves = _in_view(part, left_out[..., 0], known or data)
        fitted, found = views.fit(part, curves, setting.level, None)
        if setting.new:
            results.add_new(fitted, data, expected, coarse, few)
        else:
            results.add(fitted, found, curves.raw, expected, coarse, few)
    return results.arrays()


def _norms(setting: _Setting, sides: Sides, weights: Field, left_out: Field, most: int) -> Field:
    """For each problem, a list of ``views.Fit``, fitted to the panels."""
    run, count = partial(sweep, axes=sides.axes, name="outliers-panel"), weights.array.shape[-1]
    fields, per_curve = [weights, left_out, sides.sample[-1]], Output("curve", (count,))
    (keys,) = run(partial(_keys, setting.lattice), fields, [per_curve], whole="curve")
    outputs = [per_curve, Output("problem", (count,))]
    slots, sizes = run(partial(_slots, most), [keys], outputs, whole="problem")
    points = int(np.prod(setting.lattice.shape))
    outputs = [Output("problem", (count, setting.forms, most, points), combine=np.fmax)]
    gather = partial(run, whole="curve", tile_size=max(4 * most * points, 1 << 20))
    (panels,) = gather(partial(_gather, most), [slots, *sides.sample], outputs)
    fields, outputs = [weights, sizes, panels._replace(raw=True)], [Output("problem", (), object)]
    return run(partial(_fit, setting), fields, outputs, whole="problem")[0]._replace(raw=True)


@np.errstate(all="ignore")
def _keys(
    lattice: Lattice, weights: np.ndarray, left_out: np.ndarray, raw: np.ndarray
) -> np.ndarray:
    keys = np.full((*raw.shape[:2], weights.shape[2]), np.nan)
    for part in views.parts(lattice, weights):
        keys[part.problems, :, part.view] = peers.fingerprint(_in_view(part, left_out, [raw]).raw)
    return keys


def _slots(most: int, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each curve's place in each view's panel or -1, and how many curves a view has."""
    slots = np.full(keys.shape, -1)
    for view in range(keys.shape[2]):
        rows = peers.evenly(keys[..., view], most)
        p, slot = np.nonzero(rows >= 0)
        slots[p, rows[p, slot], view] = slot
    return slots, np.count_nonzero(keys == keys, axis=1)


def _gather(most: int, slots: np.ndarray, *tiles: np.ndarray) -> np.ndarray:
    panels = np.full((len(slots), slots.shape[2], len(tiles), most, tiles[0].shape[2]), np.nan)
    p, i, view = np.nonzero(slots >= 0)
    for form, tile in enumerate(tiles):
        panels[p, view, form, slots[p, i, view].astype(int)] = tile[p, i]
    return panels


@np.errstate(all="ignore")
def _fit(
    setting: _Setting, weights: np.ndarray, sizes: np.ndarray, panels: np.ndarray
) -> np.ndarray:
    norms = np.empty(len(panels), object)
    for p, (panel, size) in enumerate(zip(panels[:, :, :, None], sizes[..., None], strict=True)):
        norms[p] = [
            views.fit(part, part.curves(panel[part.view].copy()), setting.level, size[part.view])[0]
            for part in views.parts(setting.lattice, weights[p : p + 1])
        ]
    return norms


@np.errstate(all="ignore")
def _judge(
    setting: _Setting, norms: np.ndarray, coarse: np.ndarray, few: np.ndarray, *tiles: np.ndarray
) -> list[np.ndarray]:
    data, expected = tiles[: setting.forms], [*tiles[setting.forms :], None][0]
    results = views.Verdicts(data[0].shape, setting.detail)
    if setting.new:
        refuse_infinite(data[-1], "outliers")
    for p, fits in enumerate(norms):
        for fitted in fits:
            fitted = fitted._replace(part=fitted.part._replace(problems=np.array([p])))
            if setting.new:
                results.add_new(fitted, data, expected, coarse, few)
                continue
            curves = fitted.part.curves(data)
            found = fitted.norm.judge(curves, fitted.known.copies(curves.raw))
            results.add(fitted, found, curves.raw, expected, coarse, few)
    return results.arrays()
