"""The grids on which curves are judged: the points that the sample has, and a coarser step's.

Tile functions see only a view's points, as if they had been selected beforehand. So a point that
no curve has changes nothing, and an hourly day among 15-minute ones is a whole curve.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._engine import Axes, Field, Output, sweep
from ..._engine.fields import Whole
from ..._frame import Frame
from ..._frame.steps import courses
from .._coarser import Coarser, among
from .layout import Layout

#: No value can be judged at a point with fewer sample curves.
_JUDGED = 3


class Views(NamedTuple):
    """One grid for each problem, or two where some curves may be on a coarser step."""

    layout: Layout
    axes: Axes
    #: For each view, its points, and the sample's curves that it leaves out.
    points: list[Field]
    left_out: list[Field]
    steps: Coarser | None

    @classmethod
    def of(cls, frame: Frame, sides: list[Field], m: Field, axes: Axes) -> "Views":
        """From the data, then the sample if that differs, and its count at each point."""
        layout, live = Layout.of(frame), m.holding(m.array >= _JUDGED)
        nobody = Field(np.zeros((1,) * axes.ndim), "curve")
        steps = among(sides, live, courses(frame), axes)
        if steps is None:
            return cls(layout, axes, [live], [nobody], None)
        return cls(
            layout, axes, [live, steps.points], [Field(steps.coarse[1], "curve"), nobody], steps
        )

    def run(
        self,
        func: Callable[..., Any],
        fields: Sequence[Field | list[Field]],
        outputs: list[Output],
        whole: Whole,
        tile_size: int | None = None,
    ) -> list[list[Field]]:
        """Sweep ``func(layout, *tiles)`` over all views at once, so that the data is read once.

        A list among ``fields`` has a field for each view, and so has each result.
        """
        flat: list[Field] = []
        count, places = len(self.points), []
        for field in (self.points, *fields):
            own = field if isinstance(field, list) else [field]
            places.append([len(flat) + view % len(own) for view in range(count)])
            flat += own
        kinds = [flat[place[0]].per for place in places[1:]]
        tile = partial(_each_view, partial(_on_view, func, self.layout, kinds, outputs), places)
        name = "outliers" + getattr(func, "func", func).__name__.replace("_", "-")
        found = sweep(
            tile, flat, outputs * count, self.axes, whole=whole, name=name, tile_size=tile_size
        )
        return [found[k :: len(outputs)] for k in range(len(outputs))]

    def merge(self, scores: list[Field], kinds: list[Field]) -> list[Field]:
        """Each curve's score and kind on its own step. A few finer ones get the higher score."""
        if self.steps is None:
            return [*scores, *kinds]
        fields = [Field(self.steps.coarse[0], "curve"), Field(self.steps.few, "problem")]
        outputs = [Output("curve"), Output("curve", dtype=np.int8)]
        fields += [*scores, *kinds]
        return sweep(_merge, fields, outputs, self.axes, whole="curve", name="outliers-merge")


def _merge(coarse: np.ndarray, few: np.ndarray, *tiles: np.ndarray) -> tuple[np.ndarray, ...]:
    fine, other, *kinds = tiles
    take = ((coarse > 0) | (few[:, None] > 0) & (other > fine)) & ~np.isnan(other) | np.isnan(fine)
    return np.where(take, other, fine), np.where(take, kinds[1], kinds[0])


def _each_view(func: Callable[..., Any], places: list[list[int]], *tiles: np.ndarray) -> list[Any]:
    views = zip(*places, strict=True)
    return [result for view in views for result in func(*[tiles[k] for k in view])]


def _on_view(
    func: Callable[..., Any],
    layout: Layout,
    kinds: Sequence[str],
    outputs: list[Output],
    points: np.ndarray,
    *tiles: np.ndarray,
) -> Sequence[np.ndarray]:
    """Call ``func`` on the view's points alone, in the layout's order, and put its results back."""
    if layout.order is None and points.all():
        found = func(layout, *tiles)
        return found if isinstance(found, tuple) else [found]
    rows = [t.shape[1] for t, per in zip(tiles, kinds, strict=True) if per in ("value", "curve")]
    sizes = {"curve": rows[:1], "point": points.shape[1:], "problem": []}
    results = [np.zeros((len(points), *sizes[o.per], *o.extra), o.dtype) for o in outputs]
    for result, output in zip(results, outputs, strict=True):
        if output.per == "curve" and result.dtype.kind == "f":
            result.fill(np.nan)
    for own, problems, at in layout.restricted(points > 0):
        found = func(own, *map(partial(_select, problems, at), tiles, kinds))
        parts = found if isinstance(found, tuple) else [found]
        for result, output, part in zip(results, outputs, parts, strict=True):
            result[(problems[:, None], at) if output.per == "point" else problems] = part
    return results


def _select(problems: np.ndarray, at: np.ndarray, tile: np.ndarray, per: str) -> np.ndarray:
    if per == "point":
        return tile[problems[:, None], at]
    tile = tile if len(problems) == len(tile) else tile[problems]
    if per != "value":
        return tile
    return tile.take(at[0], 2) if (at == at[0]).all() else np.take_along_axis(tile, at[:, None], 2)
