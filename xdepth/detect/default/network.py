"""With ``neighbours=``, the general verdicts are reviewed by the checks in ``faults``."""

from functools import partial

import numpy as np

from ..._engine import Field, Output, sweep
from ..._frame import Frame
from ..._frame.weighting import grid_weights
from ..._model import Networked
from . import kinds
from .faults import findings

KINDS = (*kinds.KINDS, "copied", "mistimed")
#: In a member that neighbours explain, a general score up to this is mostly local weather.
_LOCAL = 1.2
#: The general kinds that a shift would explain.
_SHIFTED = [KINDS.index(name) for name in ("", "magnitude", "amplitude", "shape", "step")]


def reviewed(found: list[Field], frame: Frame, model: Networked, level: float) -> list[Field]:
    """The fields of ``passes.verdicts``. Maps and joint components keep theirs."""
    if len(frame.grid) > 1 or frame.extra:
        return found
    own = [frame.data, model.expected, model.scales()]
    known = []
    if frame.reference is not None:
        baseline = [frame.sample_field, model.baseline_expected, model.scales(baseline=True)]
        known = [Field(each.array, "reference") for each in baseline]
    changed = [each._replace(raw=True) for each in (*found[:5], *found[6:])]
    results = sweep(
        partial(_review, model.order, level, len(known)),
        [grid_weights(frame), model.explained, model.neighbours, *known, *own, *changed],
        [Output(each.per, dtype=each.array.dtype) for each in changed],
        frame.axes,
        whole="problem",
        name="outliers-faults",
    )
    return [*results[:5], *found[5:6], *results[5:]]


@np.errstate(all="ignore")
def _review(
    order: np.ndarray,
    level: float,
    apart: int,
    weights: np.ndarray,
    explained: np.ndarray,
    neighbours: np.ndarray,
    *tiles: np.ndarray,
) -> list[np.ndarray]:
    """``tiles``: ``apart`` of a reference, three like them of the data, and the verdicts."""
    known, own = tiles[:apart], tiles[apart : apart + 3]
    verdicts = [np.array(each) for each in tiles[apart + 3 :]]
    size, rows = tiles[0].shape[1], own[0].shape[1]
    for p in np.flatnonzero(neighbours.any(1) & (verdicts[0] == verdicts[0]).any(1)):
        at = order[weights[p, order] > 0]
        curves = [each[p].take(at, 1) for each in own]
        if known:
            curves = [np.vstack([a[p].take(at, 1), b]) for a, b in zip(known, curves, strict=True)]
        score, kind, first, last, excess, *mask = (each[p] for each in verdicts)
        residuals, points = (curves[0] - curves[1])[-rows:], np.arange(len(at))
        judged, named = (neighbours[p] > 0) & (score == score), np.zeros(rows, bool)
        if explained[p]:
            score /= _LOCAL
            for each in kind, *mask:
                each[score <= 1] = 0
        for found in findings(*curves, size, level, bool(explained[p])):
            ratio = np.where(judged, np.nan_to_num(found.ratio[-rows:]), 0)
            for i in np.flatnonzero(ratio > 1):
                if found.kind == "magnitude" and kind[i] not in _SHIFTED:
                    continue
                inside = (found.first[i - rows] <= points) & (points <= found.last[i - rows])
                inside &= residuals[i] == residuals[i]
                if not named[i]:
                    kind[i], named[i] = KINDS.index(found.kind), True
                    first[i], last[i] = at[inside][[0, -1]]
                    excess[i] = residuals[i, inside].mean()
                for each in mask:
                    each[i, at[inside]] = True
            np.maximum(score, np.where(ratio > 1, 1 + np.log(ratio), ratio**2), out=score)
    return verdicts
