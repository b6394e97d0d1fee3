"""Hill's estimate of how heavy a sample's tail is."""

from functools import partial

import numpy as np
import xarray as xr

from ..._engine import Field, Output
from ..._frame import Dims, Frame, Phi, Weights, needs_one_variable
from ..._kernels import distances, tails
from ._centred import centred
from ._domain import Domain, each_problem

__all__ = ["hill"]


@needs_one_variable
def hill(
    data: xr.DataArray,
    dim: Dims | None = None,
    *,
    sample: Dims | None = None,
    weights: Weights = None,
    phi: Phi = None,
    min_coverage: float | None = None,
) -> xr.Dataset:
    """Hill's estimate of the extreme-value index γ, against the number κ of tail points.

    With the distances from the pointwise median in descending order, the estimate is the mean
    of ``log(d[i] / d[κ + 1])`` for i up to κ. A tail that falls as ``d ** -α`` has γ = 1/α, and the
    estimates level off there; those of a light tail keep sinking towards 0 as κ falls. The standard
    error is about ``γ / sqrt(κ)``.

    Distances are Euclidean. With gaps, a squared distance is divided by the observed points' share
    of the sample's variance.

    Parameters
    ----------
    data : DataArray
        Curves, points or plain numbers. NaN is unobserved.
    dim : str or sequence of str, optional
        The dimension that a curve runs along, or that holds a point's coordinates. Leave it out
        for plain numbers.
    {shared}

    Returns
    -------
    Dataset
        ``gamma`` along ``kappa``, up to the largest possible ``tail=``; NaN where too few
        distances are positive. ``auto_kappa`` is the largest κ from √n / 2 to n / 4 whose estimate
        lies within 1.5 standard errors of all earlier ones in that range, and ``auto_gamma`` is
        its estimate.

    References
    ----------
    Hill (1975), as in Schücker's (5.6) and (5.13).

    Examples
    --------
    >>> cauchy = xr.DataArray(np.random.default_rng(1).standard_cauchy(5000), dims="draw")
    >>> round(float(cauchy.depth.hill().gamma.sel(kappa=500)))
    1
    """
    if "kappa" in (*data.dims, *data.coords):
        raise ValueError("The result has a dimension 'kappa', and so has the data. Rename it.")
    attrs = {"dim": None} if dim is None else {}
    if dim is None:
        data, dim = data.expand_dims("kappa"), "kappa"
    frame = Frame(data, dim, sample=sample, least=tails.LEAST_SIZE)
    domain = Domain(frame, weights, phi, min_coverage)
    curves, _, energy = centred(domain, "hill")
    norms = partial(each_problem, distances.norms)
    (sizes,) = domain.sweep(norms, [curves, energy], [Output("curve")], "curve")
    most, single = frame.size // 2 - 1, Output("problem")
    outputs = [Output("problem", (most,)), Output("problem", dtype=np.int64), single]
    path, kappa, gamma = domain.sweep(partial(_hill, most), [sizes], outputs, "problem")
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


def _hill(most: int, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    path = tails.hill(sizes, most)
    kappa = tails.choose(path, (sizes == sizes).sum(axis=1))
    return path, kappa, path[np.arange(len(path)), kappa - 1]
