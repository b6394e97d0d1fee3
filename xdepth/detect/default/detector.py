"""``outliers``: the detector to call when in doubt."""

from collections.abc import Hashable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from ..._engine import Field, is_lazy
from ..._frame import Dims, Frame, Weights, needs_one_variable
from ..._frame.vocabulary import Context, Given, Phi
from ..._model import Networked, explain
from . import joint, network
from .fences import LEAST
from .kinds import KINDS
from .passes import Sides, verdicts


@needs_one_variable
def outliers(
    data: xr.DataArray,
    dim: Dims,
    *,
    level: float = 0.005,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    context: Context = "auto",
    given: Given = None,
    neighbours: Hashable | None = None,
    detail: bool = False,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """Find the odd curves, and say what is odd about each, where, and which way.

    A curve is held against what the other curves, the calendar and any covariates lead one to
    expect: by its distance to its nearest peers, its level, its roughness, its jumps, its brief
    and lasting departures, and its runs of one value. Each has a fence that allows for heavy tails
    and a small sample. A coherent group of more than about 15% of the sample is a regime, and
    ordinary. The cost is linear in the number of curves, and nothing is random.

    Only observed points count, and the fences widen as less of a curve is seen, so a fragment is
    not an outlier for being short. A curve on a coarser step, as an hourly day among 15-minute
    ones, is judged on that step. Units, ties and the order of the curves do not matter. Infinite
    values are an error.

    Parameters
    ----------
    {shared}
    level : float, default 0.005
        The false-alarm level: the share of a sample without outliers that may be flagged. It
        holds for Gaussian curves; small or very heavy-tailed samples give up to 4% at the default.
        Beyond 200 curves the share falls, so that a large clean sample gives a short list.
    detail : bool, default False
        Also return ``expected`` and ``mask``, which are as large as the data.
    component : str, optional
        The dimension that holds the components of a multivariate curve. A point needs every
        component. Each component is judged alone and given the others.

    Returns
    -------
    Dataset
        With one value per curve of:

        ``outlier``
            Whether ``score`` exceeds 1.
        ``score``
            How odd the curve is: about 0.2 for a typical one, and 1 at a fence. NaN if the curve
            is never observed together with two others, or if fewer than five curves of its sample
            are observed.
        ``kind``
            "" unless the curve is an outlier. Then "magnitude" (too high or low), "amplitude"
            (the common pattern is too strong or weak), "spike", "step", "stuck" (one value
            repeats), "noise" (too rough), "smooth", "shape" (any other departure) or
            "dependence" (the components are ordinary, but not together). With ``neighbours``, also
            "copied" (from elsewhere in the member's record) or "mistimed" (a step early or late).
        ``odd_start``, ``odd_end``
            The first and last label of the oddest stretch, if ``dim`` is one dimension.
        ``excess``
            The mean departure from what was expected in that stretch, in the data's units. With
            ``component``, each component has its own stretch.
        ``neighbours``
            With that keyword, how many members had a part in predicting the curve. With none, it
            is judged on its own record.

        With ``detail``, also one per value of:

        ``expected``
            The curve as the others and its context predict it.
        ``mask``
            Whether the value is not to be trusted. Only outliers have such values.

    References
    ----------
    The method is xdepth's own; the manual's page on outliers describes it and its accuracy.

    Examples
    --------
    >>> da = xdepth.datasets.outlier_model("spike", n=60, rate=0.05)
    >>> found = da.depth.outliers("t")
    >>> worst = found.sortby("score", ascending=False).head(3)
    >>> worst.kind.values.tolist(), worst.planted.values.tolist()
    (['spike', 'spike', 'spike'], ['spike', 'spike', 'spike'])
    """
    if not isinstance(level, Real) or not 0 < level <= 0.2:
        raise ValueError(f"level is a share of false alarms above 0, up to 0.2, not {level!r}.")
    frame = Frame.of(locals(), joint=True, least=LEAST)
    model = explain(frame, context, given, neighbours)
    # Runs of one value do not survive the context, so they are read from the raw curves.
    forms = 1 if model.trivial else 2
    key = (context, given, neighbours, model.trivial, *frame.options[:3]) if frame.fitted else ()
    sample_forms = frame.keep(lambda: [model.sample, frame.sample_field][:forms], "forms", *key)
    data_forms = None if reference is None else [model.data, frame.data][:forms]
    in_full = detail or component is not None or neighbours is not None
    expected = [] if model.trivial else [model.expected if in_full else model.contextual]
    sides = Sides(sample_forms, data_forms, expected, frame.axes, key)
    if component is None:
        found = verdicts(frame, sides, float(level), detail)
    else:
        share = float(level) / (2 * data.sizes[component])
        found = joint.combine(
            verdicts(frame, joint.channels(frame, sides), share, detail), frame.axes
        )
    if isinstance(model, Networked):
        found = network.reviewed(found, frame, model, float(level))

    score, code, first, last, excess, *values = found
    units = {"units": frame.source.attrs.get("units")}
    kind = _named(code, np.array(KINDS))
    variables = {
        "outlier": frame.variable(
            code.holding(code.array > 0), {"long_name": "whether the curve is an outlier"}
        ),
        "score": frame.variable(score, {"long_name": "outlyingness, 1 at the fence"}),
        "kind": frame.variable(kind, {"long_name": "what is odd about the curve"}),
    }

    def add(name: str, field: Field, long_name: str, attrs: dict[str, Any]) -> None:
        variables[name] = frame.variable(field, {"long_name": long_name} | attrs, frame.extra)

    if len(frame.grid) == 1:
        labels, attrs = _labels(frame)
        add("odd_start", _named(first, labels), "start of the oddest stretch", attrs)
        add("odd_end", _named(last, labels), "end of the oddest stretch", attrs)
    add("excess", excess, "mean departure in the oddest stretch", units)
    if isinstance(model, Networked):
        add("neighbours", model.neighbours, "number of neighbours used", {})
    if detail:
        add(
            "expected", [*sides.expected, values[0]][0], "the curve as the others predict it", units
        )
        add("mask", values[1], "whether the value is not to be trusted", {})
    options = frame.options.described | {"weights": "spacing" if weights is None else weights}
    return frame.dataset(
        variables, {"long_name": "outliers", "level": level} | options | model.attrs
    )


def _named(codes: Field, names: np.ndarray) -> Field:
    take = partial(np.take, names)
    if is_lazy(codes.array):
        return codes.holding(
            codes.array.map_blocks(take, meta=np.empty((0,) * codes.array.ndim, names.dtype))
        )
    return codes.holding(take(codes.array))


def _labels(frame: Frame) -> tuple[np.ndarray, dict[str, Any]]:
    """The labels of the points followed by a missing one, and their units."""
    along = frame.source[frame.grid[0]]
    labels = along.to_numpy()
    if labels.dtype.kind in "iub":
        labels = labels.astype(np.float64)
    text = isinstance(labels[0], str)
    missing = np.array(
        ["" if text else "NaT" if labels.dtype.kind in "mM" else np.nan], labels.dtype
    )
    units = {"units": along.attrs.get("units")} if labels.dtype.kind == "f" else {}
    return np.concatenate([labels, missing]), units
