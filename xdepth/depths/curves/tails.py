"""How heavy a sample's tail is."""

from functools import partial
from typing import Literal

import numpy as np
import xarray as xr

from ..._engine import Field, Output, each_problem
from ..._frame import Dims, Frame, Phi, Weights, needs_one_variable
from ..._frame.checks import vacant
from .._kernels import distances, tails
from ._centred import centred
from ._domain import Domain

__all__ = ["hill"]

_SIGNS = {"both": (1, -1), "low": (-1,), "high": (1,)}


@needs_one_variable
def hill(
    data: xr.DataArray,
    dim: Dims | None = None,
    *,
    side: Literal["both", "low", "high"] = "both",
    center: tails.Center = None,
    sample: Dims | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
) -> xr.Dataset:
    """The extreme-value index γ, against the number κ of tail points.

    Hill's estimate is the mean of ``log(d[i] / d[κ + 1])`` over the κ largest distances d from a
    centre. It depends on that centre, so the centre is fitted too, to the same κ values: this is
    the generalised Pareto fit, which no shift or change of units alters. A tail that falls as
    ``d ** -α`` has γ = 1/α, an exponential one 0, and a bounded one less. The standard error is
    about ``(1 + γ) / sqrt(κ)``.

    Plain numbers have two tails, each fitted on its own. Curves and points have one: that of their
    distances from the pointwise median.

    Distances are Euclidean. With gaps, a squared distance is divided by the observed points' share
    of the sample's variance.

    Parameters
    ----------
    data : DataArray
        Curves, points or plain numbers. NaN is unobserved.
    dim : str or sequence of str, optional
        The dimension that a curve runs along, or that holds a point's coordinates. Leave it out
        for plain numbers.
    side : {"both", "low", "high"}, default "both"
        Which tail of plain numbers. "both" gives the one with the larger ``auto_gamma``.
    center : float or "median", optional
        Take the distances from this centre, and fit none. 0 is Schücker's estimator. Its standard
        error is only ``γ / sqrt(κ)``, but it is biased unless the tail is a power of that distance.
    {shared}

    Returns
    -------
    Dataset
        ``gamma`` along ``kappa``, up to the largest possible ``tail=``; NaN where ties leave no
        tail. Without ``center``, it is interpolated beyond κ = 250 between fits 5% apart.
        ``auto_kappa`` is the largest κ tried whose estimate agrees with all the earlier ones, and
        ``auto_gamma`` is its estimate.

    References
    ----------
    Hill (1975), as in Schücker's (5.6) and (5.13); Zhang and Stephens (2009).

    Examples
    --------
    >>> cauchy = xr.DataArray(np.random.default_rng(1).standard_cauchy(5000), dims="draw")
    >>> round(float(cauchy.depth.hill().gamma.sel(kappa=500)))
    1
    """
    vacant(data, "kappa")
    tails.check_center(center)
    if side not in _SIGNS:
        raise ValueError(f"side must be 'both', 'low' or 'high', not {side!r}.")
    attrs = {"side": side, "center": center} | ({"dim": None} if dim is None else {})
    if dim is None:
        data, dim = data.expand_dims("kappa"), "kappa"
    frame = Frame.of(locals(), least=tails.LEAST_SIZE)
    if frame.points > 1 and side != "both":
        raise ValueError("Only plain numbers have a low and a high side. Leave out side= or dim.")
    domain = Domain(frame)
    curves, _, energy = centred(domain, "hill", about=None if isinstance(center, str) else center)
    measure = partial(each_problem, _sizes)
    (sizes,) = domain.sweep(measure, [curves, energy], [Output("curve")], "curve")
    signs = _SIGNS[side if frame.points == 1 else "high"]
    most, single = frame.size // 2 - 1, Output("problem")
    outputs = [Output("problem", (most,)), Output("problem", dtype=np.int64), single]
    estimate = partial(_hill, most, signs, center is None)
    path, kappa, gamma = domain.sweep(estimate, [sizes], outputs, "problem")
    described = frame.describe() | domain.attrs | attrs

    def label(field: Field, long_name: str, extra: str | None = None) -> xr.DataArray:
        return frame.label(field, None, {"long_name": long_name} | described, extra)

    variables = {
        "gamma": label(path, "Hill estimate of the extreme-value index", "kappa"),
        "auto_kappa": label(kappa, "automatic number of tail points"),
        "auto_gamma": label(gamma, "Hill estimate at the automatic number of tail points"),
    }
    axis = ("kappa", np.arange(1, most + 1), {"long_name": "number of tail points"})
    return xr.Dataset(variables).assign_coords(kappa=axis)


def _sizes(curves: np.ndarray, energy: np.ndarray) -> np.ndarray:
    """Distances from the centre. Those of plain numbers keep their sign."""
    return curves[:, 0] if curves.shape[1] == 1 else distances.norms(curves, energy)


def _hill(
    most: int, signs: tuple[int, ...], fitted: bool, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sides = [sign * sizes for sign in signs]
    if fitted:
        path, kappa = tails.indices(np.concatenate(sides), most)
    else:
        path = tails.hill(np.max(sides, axis=0), most)
        kappa = tails.choose(path, (sizes == sizes).sum(axis=1))
    gamma, count = path[np.arange(len(path)), kappa - 1], len(sizes)
    heavier = np.nan_to_num(gamma, nan=-np.inf).reshape(-1, count).argmax(axis=0)
    rows = heavier * count + np.arange(count)
    return path[rows], kappa[rows], gamma[rows]
