"""With ``neighbours=``, the general verdicts are reviewed by the checks in ``faults``."""

from functools import partial

import numpy as np

from ..._engine import Field, Output, sweep
from ..._frame import Frame
from ..._frame.weighting import grid_weights
from ..._model import Networked, curve_means
from .faults import Member
from .kinds import KINDS

#: In a member that neighbours explain, a general score up to this is mostly local weather.
_LOCAL = 1.25
#: A value is far out at this many standard deviations.
_FAR = 4
#: The general kinds that place a fault well themselves.
_PLACED = [KINDS.index(name) for name in ("spike", "stuck")]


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
    for p in np.flatnonzero(neighbours.any(1) & ~np.isnan(verdicts[0]).all(1)):
        score, kind, first, last, excess, *mask = (each[p] for each in verdicts)
        at = order[weights[p, order] > 0]
        rows = _in_order(own[0][p][:, at], score == score)
        curves, size = [_taken(each[p], rows, at) for each in own], len(rows)
        if known:
            some = _in_order(known[0][p][:, at], True)
            before, size = [_taken(each[p], some, at) for each in known], len(some)
            curves = [np.vstack(pair) for pair in zip(before, curves, strict=True)]
        values, expected, scales = curves
        member, named = Member(values, expected, scales, size, level), set()
        if explained[p]:
            score /= _LOCAL
            kind[score <= 1] = 0
            for each in mask:
                each[kind == 0] = False
                # A doubtful verdict must not cost a whole curve.
                for k in (np.flatnonzero(score[rows] < _LOCAL) - len(rows)).tolist():
                    if kind[rows[k]] and kind[rows[k]] not in _PLACED:
                        each[rows[k], at] &= abs(member.z[k]) > _FAR
        for found in member.findings(bool(explained[p])):
            ratio = np.fmax(found.ratio[-len(rows) :], 0) * (neighbours[p, rows] > 0)
            score[rows] = np.fmax(score[rows], np.where(ratio > 1, 1 + np.log(ratio), ratio**2))
            for k in (np.flatnonzero(ratio > 1) - len(rows)).tolist():
                i, (inside, alone) = rows[k], member.stretch(found, k)
                placed = kind[i] in _PLACED or i in named
                # These may only be the signs of another fault.
                if found.kind in ("magnitude", "spike") and kind[i] and (placed or not alone):
                    continue
                for each in mask:
                    each[i] &= placed or not alone
                    each[i, at[inside]] = True
                if i not in named:
                    named.add(i)
                    kind[i], (first[i], last[i]) = KINDS.index(found.kind), at[inside][[0, -1]]
                    excess[i] = member.residuals[k, inside].mean()
    return verdicts


def _in_order(values: np.ndarray, wanted: np.ndarray | bool) -> np.ndarray:
    """The wanted rows that are observed, in an order that does not depend on the stored one."""
    rows = np.argsort(means := curve_means(values), kind="stable")
    return rows[(wanted & (means == means))[rows]]


def _taken(values: np.ndarray, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
    values = values[rows]
    return values if np.array_equal(points, np.arange(values.shape[1])) else values.take(points, 1)
