"""Shape variation, for the depth of that name and for the detector that stands on it."""

from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from .._engine import Output, sweep
from .._frame import Frame, Weighting
from .._frame.sides import compared, in_order, rounding
from .._frame.steps import courses
from .._frame.values import refuse_infinite
from .._frame.weighting import Rule, ratio
from ._kernels import step_scores as kernels
from .steps import steps


def step_weighting(frame: Frame) -> Weighting:
    """The weighting of steps, which is equal by default."""
    if frame.points < 2:
        raise ValueError(f"A shape needs at least two grid points, but {frame.grid} has one.")
    return Weighting(frame.using({"weights": "equal"}) if frame.options.weights is None else frame)


def step_scores(weighting: Weighting, modified: bool, frame: Frame) -> tuple[Any, Any]:
    """Each curve's shape variation, and the weight of the steps that it rests on."""
    fields = [in_order(frame, field) for field in (*compared(frame), weighting.fields[0])]
    used, grid = in_order(frame, frame.present), courses(frame)
    parts = []
    for along in (i for i, course in enumerate(grid) if course.size > 1):
        ends, *starts = steps(fields, used, grid, along, frame.axes)
        score = partial(_sums, modified, rounding(frame), weighting.rule, len(ends), len(starts))
        tiles = [*ends, *chain(*starts), *weighting.fields[1:]]
        sums = [Output("curve")] * 4
        parts.append(sweep(score, tiles, sums, frame.axes, whole="sample", name="steps"))
    sized, sizes, plain, seen = (sum(f.array for f in each) for each in zip(*parts, strict=True))
    return np.where(sizes > 0, ratio(sized, sizes), ratio(plain, seen)), seen


def _sums(
    modified: bool, eps: float, rule: Rule, count: int, kinds: int, *tiles: np.ndarray
) -> list[Any]:
    """A curve takes the coarse step to a point only where its fine one cannot be compared."""
    (*ends, end_weights), *starts = (tiles[i * count : (i + 1) * count] for i in range(kinds + 1))
    shape = ends[0].shape
    sums, open_ends = np.zeros((4, shape[0], shape[2])), ends[0]
    for *begins, weights in starts:
        if np.isnan(begins[0][..., 0]).all() and np.isnan(begins[0]).all():
            continue  # A graph asks for every kind of step, before it is known which there are.
        pairs = zip(begins, ends, strict=True)
        before, after, *sample = [t.reshape(-1, t.shape[2]) for pair in pairs for t in pair]
        for values in before, after, *sample:
            refuse_infinite(values, "Shape variation")
        if modified:
            scores, m = kernels.shifted_scores(before, after, tuple(sample) or None, eps)
        else:
            scores, m = kernels.plain_scores(before, after, tuple(sample) or None)
        m, weights = m.reshape(shape[:2]), np.nan_to_num(np.minimum(weights, end_weights))
        weights = rule(m, weights, *tiles[count * (kinds + 1) :]) * (m >= 2)
        kernels.accumulate(begins[0], open_ends, scores.reshape(shape), weights, sums)
        if kinds > 1:
            open_ends = np.where(np.isnan(begins[0]) | (m < 2)[..., None], open_ends, np.nan)
    return list(sums)
