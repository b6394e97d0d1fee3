"""Invariant coordinate selection for densities, curves and point clouds."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr

from .._engine import Field, Output, is_part, sweep
from .._engine.fields import Per
from .._frame import Dims, Frame, checks, needs_one_variable
from .._frame.results import Labels, new_variable
from ._kernels.ics import Scatter, Solution
from ._space import Space, space_of


class Variable(NamedTuple):
    """One variable of the result, and whether it has an entry for each invariant coordinate."""

    per: Per
    by_coordinate: bool
    long_name: str
    dtype: type = np.float64


VARIABLES = {
    "kurtosis": Variable("problem", True, "generalised kurtosis"),
    "scores": Variable("curve", True, "invariant coordinate"),
    "eigenfunctions": Variable("point", True, "eigenfunction"),
    "duals": Variable("point", True, "dual eigenfunction"),
    "center": Variable("point", False, "center"),
    "explained": Variable("problem", False, "share of the variance that was analysed"),
}


@needs_one_variable
def ics(
    data: xr.DataArray,
    dim: Dims = "value",
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    space: Literal["bayes", "l2", "euclidean"] | None = None,
    scatters: tuple[Scatter, Scatter] = ("cov", "cov4"),
    rank: int | None = None,
    basis: Any = None,
    gram: Any = None,
) -> xr.Dataset:
    """Invariant coordinate selection: the directions in which two scatters disagree most.

    It finds the h_j with ``<S1 h_j, h_k> = δ_jk`` and ``<S2 h_j, h_k> = λ_j δ_jk``, in order of
    falling λ (Tyler, Critchley, Dümbgen and Oja, 2009; free of coordinates as in Mondon, Trinh,
    Ruiz-Gazen and Thomas-Agnan, 2025). A few outliers show in the first coordinates. Kurtoses
    and scores do not change under any invertible affine map, such as a change of basis, unless
    ``rank`` cuts the data. Each sign makes the mean score exceed the median.

    Directions in which the data varies by rounding alone are left out. Chunked data, whose rank
    is not known beforehand, gets NaN for those. One problem must fit in memory.
    With ``reference``, the ``scores`` are the data's and all else is the reference's.

    Parameters
    ----------
    data : DataArray
        Densities, curves, coefficients or points. Places along ``dim`` that are never observed
        are ignored. A point that lacks any other coordinate is unobserved; curves with gaps need
        ``basis``.
    dim : str or sequence of str, default "value"
        The dimension that a function runs along, or that holds a point's coordinates.
    {shared}
    space : {"bayes", "l2", "euclidean"}, optional
        The inner product: ``∫ clr f · clr g``, ``∫ f g`` (trapezoid rule), or the dot product. By
        default what :func:`densities` or a transform recorded in ``attrs``; else "l2" with
        ``basis`` or ``gram``; else "euclidean". :func:`clr` says how zeros are treated.
    scatters : pair, default ("cov", "cov4")
        S1 and S2. Each is "cov" (divisor n - 1); a function w of the Mahalanobis distances d,
        for the mean of ``w(d)² (x - mean)(x - mean)'``; "cov4", which is ``w = d / √(p + 2)``; or
        "mcd", the reweighted minimum covariance determinant. ("mcd", "cov") resists many outliers.
    rank : int, optional
        Keep at most this many leading principal components. By default all of the dimensions,
        but 12 for functions with no ``basis`` and no dimension recorded by :func:`densities`.
    basis : int, DataArray or scikit-fda basis, optional
        Fit functions on a grid by least squares in this basis, or in this many cubic B-splines.
        A curve whose gaps leave its fit undetermined is unobserved.
    gram : array or scikit-fda basis, optional
        The data are coefficients, in a basis with this Gram matrix. So are the results.

    Returns
    -------
    Dataset
        Along ``ic``, numbered from 1: ``kurtosis`` λ_j, ``eigenfunctions`` h_j, ``duals``
        ``S1 h_j`` and ``scores`` ``<x - center, h_j>``, so that
        ``x = center + Σ scores · duals`` in the space analysed. ``explained`` is the share of
        the variance that ``rank`` kept. In the Bayes space, all functions are centred
        log-ratios; :func:`inverse_clr` makes them densities.

    Examples
    --------
    >>> points = np.random.default_rng(0).normal(size=(200, 3))
    >>> points[7, 1] = 9
    >>> result = xr.DataArray(points, dims=("point", "axis")).depth.ics("axis")
    >>> int(result.scores.sel(ic=1).argmax("point"))
    7
    """
    frame = Frame.of(locals())
    where = space_of(frame, space, scatters, rank, basis, gram)
    return labelled(frame, where, VARIABLES, solve(frame, where, VARIABLES), {})


def solve(
    frame: Frame,
    space: Space,
    variables: Mapping[str, Variable],
    more: Callable[[Solution], tuple[Any, ...]] | None = None,
) -> dict[str, Field]:
    """The data's ``scores``, and the sample's other ``variables``.

    ``more`` gives those that follow the variables of ``ics``.
    """
    checks.vacant(frame.source, "ic", *variables)
    kinds, run = tuple(variables.values()), partial(sweep, axes=frame.axes, name="ics")
    outputs = [Output(v.per, (space.most,) if v.by_coordinate else (), v.dtype) for v in kinds]
    tile = partial(_tile, space, kinds, more)
    fit = partial(run, tile, [frame.sample_field], outputs, whole="problem")
    found = dict(zip(variables, frame.keep(fit, "ics", space, more), strict=True))
    if frame.reference is not None:
        fields = [frame.data, found["center"], found["eigenfunctions"]]
        output = Output("curve", (space.most,))
        (found["scores"],) = run(partial(_scores, space), fields, [output], whole="curve")
    return deepcopy(found) if frame.fitted else found


def labelled(
    frame: Frame,
    space: Space,
    variables: Mapping[str, Variable],
    fields: Mapping[str, Field],
    attrs: Mapping[str, Any],
) -> xr.Dataset:
    """The result, without the coordinates that no problem is known to have."""
    source, kurtosis = frame.source, fields["kurtosis"].array
    count = space.most
    if not is_part(kurtosis):
        count = int((~np.isnan(kurtosis)).sum(-1).max())
        if not count:
            raise ValueError("No sample is observed: the data is NaN, or has too many gaps.")
    contents: dict[Any, xr.Variable] = {}
    for name, kind in variables.items():
        field = fields[name]
        kept = field.holding(field.array[..., :count]) if kind.by_coordinate else field
        extra = "ic" if kind.by_coordinate else None
        contents[name] = frame.variable(kept, {"long_name": kind.long_name}, extra)
    names = [s if isinstance(s, str) else getattr(s, "__name__", "w") for s in space.scatters]
    shared = {"space": space.name, "scatters": names, "gram": space.gram, **frame.describe()}
    numbers = new_variable(("ic",), np.arange(1, count + 1), {})
    labels = Labels.of(source, source.dims).adding({"ic": numbers})
    return labels.dataset(contents, {**shared, **attrs})


def _scores(space: Space, *tiles: np.ndarray) -> np.ndarray:
    return np.stack([space.scores(*problem) for problem in zip(*tiles, strict=True)])


def _tile(
    space: Space,
    kinds: tuple[Variable, ...],
    more: Callable[[Solution], tuple[Any, ...]] | None,
    tile: np.ndarray,
) -> list[np.ndarray]:
    problems, n, points = tile.shape
    lengths = {"problem": (), "curve": (n,), "point": (points,)}
    shapes = [(*lengths[v.per], *[space.most] * v.by_coordinate) for v in kinds]
    stacks: list[list[np.ndarray]] = [[] for _ in kinds]
    for values in tile:
        rows, found = space.solve(values)
        parts: tuple[Any, ...] = (None,) * len(kinds)
        if found is not None:
            parts = (*found, *(more(found) if more else ()))
        for stack, kind, shape, part in zip(stacks, kinds, shapes, parts, strict=True):
            if part is not None and np.shape(part) == shape:
                stack.append(np.asarray(part))
                continue
            padded = np.full(shape, False if kind.dtype is bool else np.nan)
            if part is not None:
                last = [slice(np.shape(part)[-1])] * kind.by_coordinate
                padded[(rows if kind.per == "curve" else ..., *last)] = part
            stack.append(padded)
    return [np.stack(stack) if problems > 1 else stack[0][None] for stack in stacks]
