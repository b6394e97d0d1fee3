"""``outliers``: the detector to call when in doubt."""

from collections.abc import Hashable
from functools import partial
from numbers import Real

import numpy as np
import xarray as xr

from ..._engine import Output, sweep
from ..._frame import Dims, Frame, Weights, needs_one_variable
from ..._frame.weighting import grid_weights
from . import joint
from ._kernels.robust_fences import LEAST
from .judge import judge
from .kinds import KINDS
from .measure import measure


@needs_one_variable
def outliers(
    data: xr.DataArray,
    dim: Dims,
    *,
    level: float = 0.005,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """Find the odd curves, and say what is odd about each.

    Values and increments are standardised at each grid point against the other curves, and each
    curve is reduced to eleven traits, such as its mean level, its amplitude and its largest jump.
    Each trait gets fences from a robust fit that allows for skewness, heavy tails and a small
    sample. The cost is O(nT log n), and nothing is random.

    Only observed points count, and the fences widen as less of a curve is seen, so a fragment is
    not an outlier for being short. A curve on a coarser step, as an hourly day among 15-minute
    ones, is judged on that step. Units, ties and the order of the curves do not matter. Infinite
    values are an error. Up to about a quarter of the sample may be outliers.

    Parameters
    ----------
    {shared}
    level : float, default 0.005
        The false-alarm level: the share of a sample without outliers that may be flagged. It
        holds for Gaussian curves; small or heavy-tailed samples give up to a few times as many.
        Beyond 200 curves the share falls, so that a large clean sample gives a short list. Where
        many curves are odd in the same way, that fence moves in, as in false discovery control.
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
            The distance of the curve's oddest trait from the typical value, as a multiple of the
            fence's distance. NaN if the curve is never observed together with two others, or if
            fewer than five curves of its sample are observed.
        ``kind``
            "" unless the curve is an outlier. Then "magnitude" (too high or low), "amplitude"
            (the common pattern is too strong or weak), "spike", "step", "stuck" (one value
            repeats), "noise" (too rough), "smooth", "shape" (any other departure) or
            "dependence" (the components are ordinary, but not together).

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
    spaced = partial(grid_weights, frame, masked=False)
    if component is None:
        new = None if reference is None else frame.data
        known, weight, axes, tests = frame.sample_field, spaced(), frame.axes, 1
    else:
        known, new, weight, axes = joint.channels(frame, spaced())
        tests = 2 * data.sizes[component]
    traits = measure(frame, known, new, weight, axes)
    score, code = judge(*traits, float(level) / tests)
    if component is not None:
        score, code = joint.combine(score, code, frame.axes)

    names = np.array(KINDS)
    (kind,) = sweep(
        partial(np.take, names),
        [code._replace(raw=True)],
        [Output("curve", dtype=names.dtype)],
        frame.axes,
        whole="curve",
        name="outliers-kind",
    )
    described = {
        "outlier": (code.holding(code.array > 0), "whether the curve is an outlier"),
        "score": (score, "outlyingness, 1 at the fence"),
        "kind": (kind, "what is odd about the curve"),
    }
    variables = {
        name: frame.label(field, name, {"long_name": long_name})
        for name, (field, long_name) in described.items()
    }
    options = {"level": level, "weights": "spacing" if weights is None else weights}
    return frame.dataset(variables, {"long_name": "outliers"} | options)
