"""Labelled arrays as scikit-fda's functional data, and back."""

import math
from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr

from .._extras import require
from .._frame import Dims, needs_one_variable
from .._frame.dims import as_dims
from ..prepare import to_grid
from ._labels import Labels

#: The most values that irregular curves are spread over, if nearly all would be NaN.
_SPARSE = 10**8


@needs_one_variable
def to_fdatagrid(data: xr.DataArray, dim: Dims, *, component: Hashable | None = None) -> Any:
    """The curves as a scikit-fda ``FDataGrid``. Computes chunked data.

    scikit-fda needs an ascending grid of numbers, so the grid is sorted, dates become days since
    1970, durations become hours, and names become positions. All other dimensions are flattened
    into samples, named by their labels. ``from_fdata`` undoes all this. Gaps stay NaN, which most
    of scikit-fda mishandles: see ``to_fdatabasis`` and ``to_fdatairregular``.

    Parameters
    ----------
    {shared}

    Examples
    --------
    >>> da = xr.DataArray([[1.0, 2.0], [3.0, 4.0]], {"t": [10, 0]}, ("curve", "t"))
    >>> fd = da.depth.to_fdatagrid("t")
    >>> fd.grid_points[0]
    array([ 0., 10.])
    >>> xdepth.from_fdata(fd).identical(da)
    True
    """
    skfda = require("skfda", "fda")
    labels = Labels(data, dim, component)
    points = [axis.points.copy() for axis in labels.axes]
    return labels.attach(skfda.FDataGrid(labels.matrix(data), points, **labels.names()))


@needs_one_variable
def to_fdatairregular(data: xr.DataArray, dim: Dims, *, component: Hashable | None = None) -> Any:
    """The observed points as a scikit-fda ``FDataIrregular``. Computes chunked data.

    Labels are converted as in ``to_fdatagrid``. A point is kept if any component is observed.

    Parameters
    ----------
    {shared}

    Examples
    --------
    >>> da = xr.DataArray([[1, np.nan, 2], [3, 4, 5]], dims=("curve", "t"))
    >>> da.depth.to_fdatairregular("t").points.ravel()
    array([0., 2., 0., 1., 2.])
    """
    skfda = require("skfda", "fda")
    labels = Labels(data, dim, component)
    values = labels.matrix(data)
    seen = ~np.isnan(values).all(axis=-1)
    curves, *places = np.nonzero(seen)
    if not curves.size:
        raise ValueError("The data is all NaN, and an FDataIrregular needs at least one point.")
    fdata = skfda.FDataIrregular(
        np.searchsorted(curves, np.arange(len(values))),
        np.column_stack([axis.points[at] for axis, at in zip(labels.axes, places, strict=True)]),
        values[seen],
        domain_range=[axis.points[[0, -1]] for axis in labels.axes],
        **labels.names(),
    )
    return labels.attach(fdata)


def from_fdata(
    fdata: Any,
    *,
    like: xr.DataArray | None = None,
    grid: Any = None,
    derivative: int = 0,
    dim: Dims | None = None,
    component: Hashable | None = None,
) -> xr.DataArray:
    """A scikit-fda ``FDataGrid``, ``FDataIrregular`` or ``FDataBasis`` as a DataArray.

    An object that comes straight from xdepth gets its dimensions, coordinates, name and
    attributes back. Any other has the dimensions ``sample``, its arguments (``t`` if nameless)
    and, if vector-valued, ``component``, unless ``like`` says more.

    Parameters
    ----------
    fdata : FDataGrid, FDataIrregular or FDataBasis
    like : DataArray, optional
        The array that ``fdata`` descends from, to restore what scikit-fda's operations drop.
        Curves are matched by name, or by position if they have none. A selection from several
        sample dimensions comes back along ``sample``, with its labels as coordinates.
    grid : sequence, optional
        Where to evaluate the curves, as labels or scikit-fda's numbers; one sequence per argument
        for surfaces. Outside the domain the result is NaN, and irregular curves are interpolated
        by ``to_grid``. By default the curves' own points, with NaN where an irregular curve has
        none; for a basis, the grid that it was fitted on, or ``like``'s, or a fine even one.
    derivative : int, default 0
        The order of the derivative to evaluate, per day along dates and per hour along durations.
    dim, component : str, optional
        The dimensions for the curves' arguments and components, if ``fdata`` does not tell.

    Examples
    --------
    >>> da = xr.DataArray([[0, 1], [2, 4], [5, 5]], {"site": list("abc"), "t": [0, 2]})
    >>> some = xdepth.from_fdata(da.depth.to_fdatagrid("t")[1:], like=da)
    >>> some.dims, some.site.values.tolist()
    (('site', 't'), ['b', 'c'])
    """
    skfda = require("skfda", "fda")
    if not isinstance(fdata, skfda.FDataGrid | skfda.FDataBasis | skfda.FDataIrregular):
        raise TypeError(
            "from_fdata takes an FDataGrid, FDataIrregular or FDataBasis, not "
            f"{type(fdata).__name__}."
        )
    if not isinstance(derivative, Integral) or derivative < 0:
        raise ValueError(f"derivative is an order such as 0, 1 or 2, not {derivative!r}.")
    if derivative and (isinstance(fdata, skfda.FDataIrregular) or fdata.dim_domain > 1):
        raise ValueError(
            "derivative= needs curves of one argument, on a grid or in a basis. Fit irregular "
            "ones first: from_fdata(fdata).depth.to_fdatabasis(...)."
        )
    labels = Labels.of(fdata, like, dim, component)
    values, points = evaluate(fdata, _points(fdata, grid, labels), labels, int(derivative))
    if labels is None:
        return _plain(fdata, values, points, dim, component)
    curves = labels.restore(values, points, fdata.sample_names)
    if derivative:
        units, per = curves.attrs.get("units"), labels.axes[0].units
        of = curves.attrs.get("long_name", curves.name or "the curves")
        curves.attrs = {"long_name": f"derivative {derivative} of {of}"}
        curves.attrs |= {"units": f"{units} {per}-{derivative}"} if units and per else {}
    return curves


def evaluate(
    fdata: Any, points: Sequence[np.ndarray] | None, labels: Labels | None = None, order: int = 0
) -> tuple[np.ndarray, Sequence[np.ndarray]]:
    """A fresh matrix of values, and its points: those given, or the natural ones."""
    skfda = require("skfda", "fda")
    if isinstance(fdata, skfda.FDataIrregular):
        return _interpolated(fdata, points) if points else _spread(fdata, labels)
    if order:
        fdata = fdata.derivative(order=order)
    if points is None and isinstance(fdata, skfda.FDataGrid):
        return np.array(fdata.data_matrix, float), [np.array(p) for p in fdata.grid_points]
    if points is None and labels is not None:
        points = [axis.points for axis in labels.axes]
    if points is None:
        count = max(201, 10 * fdata.n_basis) if fdata.dim_domain == 1 else 51
        points = [np.linspace(low, high, count) for low, high in fdata.domain_range]
    inside = [along.clip(*ends) for along, ends in zip(points, fdata.domain_range, strict=True)]
    values = np.array(fdata(inside, grid=True), float)
    for axis, along in enumerate(points, 1):
        np.moveaxis(values, axis, 0)[outside(along, fdata.domain_range[axis - 1])] = np.nan
    return values, points


def outside(points: np.ndarray, domain: Sequence[float]) -> np.ndarray:
    """Which points lie beyond a domain by more than the rounding of single precision."""
    slack = 1e-7 * (domain[1] - domain[0])
    return (points < domain[0] - slack) | (points > domain[1] + slack)


def _points(fdata: Any, grid: Any, labels: Labels | None) -> list[np.ndarray] | None:
    if grid is None:
        return None
    given = [grid] if fdata.dim_domain == 1 and np.ndim(grid) < 2 else grid
    if not np.iterable(given) or [np.ndim(along) for along in given] != [1] * fdata.dim_domain:
        raise ValueError(f"grid needs {fdata.dim_domain} sequence(s) of points, one per argument.")
    if labels is None:
        return [np.array(along, float) for along in given]
    return [axis.numbers(along) for axis, along in zip(labels.axes, given, strict=True)]


def _spread(fdata: Any, labels: Labels | None) -> tuple[np.ndarray, list[np.ndarray]]:
    """Irregular curves on the union of their points. Values at a repeated point are averaged."""
    points, places = [], []
    for number, column in enumerate(fdata.points.T):
        at = None if labels is None else labels.axes[number].places(column)
        if labels is None or at is None:
            along, at = np.unique(column, return_inverse=True)
        else:
            along = labels.axes[number].points
        points.append(along)
        places.append(at)
    shape = (len(fdata), *map(len, points))
    if math.prod(shape) > max(_SPARSE, 100 * len(fdata.points)):
        raise ValueError(
            f"The curves share few points, so their union makes an almost empty array of shape "
            f"{shape}. Pass grid= to interpolate them."
        )
    cells = np.ravel_multi_index((_owners(fdata), *places), shape)
    values = np.full((math.prod(shape), fdata.dim_codomain), np.nan)
    repeats = (cells[1:] <= cells[:-1]).any()
    for column, out in zip(fdata.values.T, values.T, strict=True):
        if not repeats:
            out[cells] = column
            continue
        seen = ~np.isnan(column)
        counts = np.bincount(cells[seen], minlength=len(out))
        np.divide(np.bincount(cells[seen], column[seen], len(out)), counts, out, where=counts > 0)
    return values.reshape(*shape, -1), points


def _interpolated(
    fdata: Any, points: Sequence[np.ndarray]
) -> tuple[np.ndarray, Sequence[np.ndarray]]:
    if fdata.dim_domain > 1:
        raise ValueError("Irregular surfaces cannot be interpolated. Leave out grid=.")
    owners = _owners(fdata)
    ranks = np.arange(len(owners)) - fdata.start_indices[owners]
    padded = np.full((len(fdata), ranks.max() + 1, 1 + fdata.dim_codomain), np.nan)
    padded[owners, ranks] = np.column_stack([fdata.points, fdata.values])
    table = xr.DataArray(padded, dims=("curve", "point", "column"))
    return to_grid(table[..., 1:], "point", x=table[..., 0], grid=points[0]).values, points


def _owners(fdata: Any) -> np.ndarray:
    """The curve that each point of an FDataIrregular belongs to."""
    return np.repeat(np.arange(len(fdata)), np.diff(fdata.start_indices, append=len(fdata.points)))


def _plain(
    fdata: Any,
    values: np.ndarray,
    points: Sequence[np.ndarray],
    dim: Dims | None,
    component: Hashable | None,
) -> xr.DataArray:
    """Label a matrix by what scikit-fda itself records."""
    default = ["t"] if fdata.dim_domain == 1 else [f"t{i}" for i in range(fdata.dim_domain)]
    named = [name or other for name, other in zip(fdata.argument_names, default, strict=True)]
    grid = as_dims(dim) or (
        named if len({*named, "sample", "component"}) == len(named) + 2 else default
    )
    if len(grid) != fdata.dim_domain:
        raise ValueError(f"dim={dim!r} must name the curves' {fdata.dim_domain} argument(s).")
    dims = ["sample", *grid]
    coords: dict[Hashable, Any] = dict(zip(grid, points, strict=True))
    if None not in fdata.sample_names:
        coords["sample"] = list(fdata.sample_names)
    if fdata.dim_codomain == 1:
        (what,) = fdata.coordinate_names
        attrs = {} if what in (None, fdata.dataset_name) else {"long_name": str(what)}
        return xr.DataArray(values[..., 0], coords, dims, fdata.dataset_name, attrs)
    dims.append("component" if component is None else component)
    if None not in fdata.coordinate_names:
        coords[dims[-1]] = list(fdata.coordinate_names)
    return xr.DataArray(values, coords, dims, fdata.dataset_name)
