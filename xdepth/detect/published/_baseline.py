"""What the published detectors take from the sample: its weights, and what a Reference keeps."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..._engine import Field, Output, is_lazy, sweep
from ..._frame import Frame, Weighting
from ..._frame.sides import within
from ..._frame.weighting import Rule, grid_weights
from .._coarser import Coarser, coarser

T = TypeVar("T")


def kept(frame: Frame, build: Callable[[], T], *key: Any) -> T:
    """``frame.keep`` under the call's weights, as a copy that may become part of a result."""
    if not frame.fitted or is_lazy(frame.data.array):
        return build()
    return deepcopy(frame.keep(build, *key, *frame.options))


def both(frame: Frame, score: Callable[[Frame], T], *key: Any) -> tuple[T, T]:
    """The scores of the data and of the sample, which are kept under the key."""
    found = score(frame)
    if frame.reference is None:
        return found, found
    return found, kept(frame, partial(score, within(frame)), *key)


def point_weights(frame: Frame, gaps: bool = True) -> tuple[Field, Coarser | None]:
    """Weights whose product with a point's count is ``weights × phi(q)``, and any coarser step."""
    weights, steps = grid_weights(frame, masked=False), coarser(frame) if gaps else None
    if (factor := _per_count(frame)) is not None:
        weights = weights.holding(weights.array * factor)
    return weights if steps is None else steps.narrow(weights), steps


def counted(frame: Frame, field: Field) -> Field:
    """A field per point, with 0 where ``phi`` is."""
    factor = _per_count(frame)
    return field if factor is None else field.holding(field.array * (factor > 0))


def _per_count(frame: Frame) -> Any:
    """``phi(q) / q`` at each point, on any scale, or None if that is constant."""
    if frame.options.phi is None and frame.options.min_coverage is None:
        return None

    def build() -> Any:
        weighting, run = Weighting(frame), partial(sweep, outputs=[Output("point")], whole=None)
        (m,) = run(_count, [frame.sample_field], axes=frame.axes, name="count")
        divide, fields = partial(_divided, weighting.rule), [m, *weighting.fields[1:]]
        return run(divide, fields, axes=frame.axes, name="phi")[0].array

    return kept(frame, build, "phi per count")


def _count(values: np.ndarray) -> np.ndarray:
    """A point of a joint curve needs every component."""
    return (~np.isnan(values).reshape(*values.shape[:3], -1).any(axis=3)).sum(axis=2)


def _divided(rule: Rule, m: np.ndarray, *curves: np.ndarray) -> np.ndarray:
    return rule(m, np.ones(m.shape), *curves) / np.maximum(m, 1)
