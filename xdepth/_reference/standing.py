"""Where new curves stand among a baseline that is scored out of sample.

A curve's *counts* say how many other baseline curves are less deep than it, as deep, and
comparable. Tiles are (problem, curve, point, component).
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._engine import Field, Output, is_lazy, sweep
from .._frame import Frame, Weighting
from .._kernels.clean import clean
from .._scoring.method import Method, resolve
from . import serial
from .by_passes import ByPasses, Passes
from .by_points import ByPoints, Points
from .storage import Stored


def standing(frame: Frame, method: Method, least: int, rivals: int | None = None) -> list[Field]:
    """The counts of each curve of a joint frame.

    A baseline needs ``least`` observed curves. With gaps, a curve meets at most ``rivals`` of them.
    """
    bound = resolve(method, frame).using(**frame.options._asdict())
    frame, rivals = frame.using(bound.options), min(rivals or frame.size, frame.size)
    order = frame.keep(partial(serial.time_order, frame.baseline, frame.sample), "time order")
    formulas, options = bound.formulas(frame.component), frame.options
    plan: Any
    prepare: Callable[..., ByPoints | ByPasses]
    kept: dict[bytes, Any] | None
    if formulas and not options.by_spread and options.component_weights is None:
        weighting = Weighting(frame)
        plan = Points(formulas, weighting.rule, order is not None, least, rivals)
        prepare, weights = partial(ByPoints, plan), weighting.fields[:1]
        key = [(each.formula.name, each.order) for each in formulas], *options[:3], rivals
        kept = frame.keep(dict, "standing", least, *key) if frame.fitted else None
    else:
        plan, weights = Passes.of(frame, bound, order is not None, least)
        prepare, kept = partial(ByPasses, plan), None

    batch = frame.data.array.shape[: frame.axes.batch]
    numbers = np.arange(math.prod(batch)).reshape(*batch, *[1] * (frame.axes.ndim - len(batch)))
    fields = [frame.data, frame.reference._replace(raw=True), *weights]
    # Every tile prepares the baseline anew, so it needs enough curves to make up for that.
    tile = tile_size(frame, max(frame.size, (1 << 16) // frame.points))
    run = partial(_counts, prepare, order, frame.curves)
    if kept is not None and not any(is_lazy(field.array) for field in fields):
        run = partial(_with_kept, run, kept)
        fields.insert(0, Field(numbers, "problem", raw=True))
    kinds = [Output("curve")] * 3
    return sweep(run, fields, kinds, frame.axes, whole="curve", name="standing", tile_size=tile)


def share(less: np.ndarray, equal: np.ndarray, n: np.ndarray) -> np.ndarray:
    """The rank that these counts give."""
    return np.where(n > 0, (less + equal + 1) / (n + 1), np.nan)


def tile_size(frame: Frame, curves: int) -> int:
    """The size of tiles with so many curves of one problem, or with a few small problems."""
    n = frame.curves
    width = frame.points * math.prod(frame.source.sizes[name] for name in frame.extra)
    # What a Reference keeps is found again only if the same problems share a tile.
    held = frame.size + (frame.size if frame.fitted else n)
    problems = (1 << 18) // (held * width) if n <= min(curves, held) else 0
    # With one curve a problem, the engine measures a tile by its references.
    return max(problems * (n if n > 1 else frame.size), min(n, curves), 1) * width


def _with_kept(
    run: Callable[..., Any], kept: dict[bytes, Any], problems: np.ndarray, *tiles: np.ndarray
) -> Any:
    return run(*tiles, kept=kept.setdefault(problems.tobytes(), {}))


def _counts(
    prepare: Callable[..., Any],
    order: np.ndarray | None,
    total: int,
    tile: np.ndarray,
    baselines: np.ndarray,
    weights: np.ndarray | None = None,
    kept: dict[str, Stored] | None = None,
) -> list[np.ndarray]:
    kept = {} if kept is None else kept
    if "baseline" not in kept:
        if order is not None and (np.diff(order) < 0).any():
            baselines = baselines[:, order]
        kept["baseline"] = Stored(clean(baselines).reshape(*baselines.shape[:3], -1))
    counts, new = np.zeros((3, *tile.shape[:2])), tile.reshape(*tile.shape[:3], -1)
    for index, meant, curves, baseline in kept["baseline"].paired(new, partial(prepare, weights)):
        counts[:, *index] += baseline.counts(curves, total) * meant
    return list(counts)
