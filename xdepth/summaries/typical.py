"""The typical curves of a sample."""

from collections.abc import Hashable, Sequence
from functools import partial, wraps
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from .._engine import is_lazy
from .._frame import Dims, Frame, Phi, Weights, checks, maps_over_variables, needs_one_variable
from .._frame.align import index_of
from .._frame.public import Mapped, P
from .._frame.results import Labels
from .._frame.steps import bridged, covered_weight
from .._frame.weighting import grid_weights, ratio
from .._scoring import aggregates
from .._scoring.method import Method
from .._scoring.ordering import Order


def _labels_per_variable(mapped: Mapped[P]) -> Mapped[P]:
    """In a Dataset each variable has its own deepest curve, and so labels of its own."""

    def renamed(data: xr.DataArray, *args: Any, **kwargs: Any) -> xr.DataArray:
        curve = mapped(data, *args, **kwargs)
        own = [n for n in curve.coords if n not in data.coords or data[n].dims != curve[n].dims]
        return curve.rename({name: f"{data.name}_{name}" for name in own})

    each = maps_over_variables(wraps(mapped)(renamed))

    @wraps(mapped)
    def public(data: Any, *args: Any, **kwargs: Any) -> Any:
        return (each if isinstance(data, xr.Dataset) else mapped)(data, *args, **kwargs)

    return public


@_labels_per_variable
@maps_over_variables
def deepest(
    data: xr.DataArray,
    dim: Dims,
    *,
    method: Method = "mbd",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
) -> xr.DataArray:
    """The most typical curve: the functional median.

    A short fragment often has the greatest depth by chance, so only curves with at least 0.8 of
    the largest coverage compete. Among equals the first wins. With ``reference``, it is the curve
    of the data that is most typical of the reference.

    Parameters
    ----------
    {shared}

    Returns
    -------
    DataArray
        The curve itself, gaps included, with its labels as coordinates (its position, along a
        dimension without labels). Where a problem has no curve with a depth, the values are NaN
        and the labels NaN, NaT or empty text; cftime has no NaT, so its label is in the year 9999.
        Integer labels become floats to allow for that, always so for several chunked problems.
        In a Dataset, the labels are named after their variable, as in ``tasmax_year``.

    Examples
    --------
    >>> da = xr.DataArray([[0, 0], [1, 2], [2, 3]], {"year": [2001, 2002, 2003]}, ("year", "t"))
    >>> typical = da.depth.deepest("t")
    >>> int(typical.year), typical.values
    (2002, array([1., 2.]))
    """
    frame = Frame.of(locals())
    order = Order(frame, method, data=True)
    seen, _ = covered_weight(frame, frame.data, grid_weights(frame))
    curve, at = aggregates.typical(frame, frame.given, order, seen)
    attrs = _described(frame, "deepest curve", method)
    position = frame.variable(at, {}, without=component)
    curve = curve.holding(curve.array.astype(np.result_type(frame.given.array.dtype, np.float32)))
    variable = frame.variable(curve, attrs)
    labels = Labels.of(frame.source, variable.dims).adding(_labels(frame, position))
    return labels.array(variable, "deepest")


@needs_one_variable
def central_region(
    data: xr.DataArray,
    dim: Dims,
    *,
    fraction: float | Sequence[float] = 0.5,
    method: Method = "mbd",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """The band that the deepest curves span.

    Of the n curves that have a depth, the ``⌈fraction × n⌉`` deepest are central, and so is any
    that ties with the last of them. The band runs from the least to the greatest of their values
    observed at each point. A curve on a coarser step is interpolated linearly within its steps.
    With ``reference``, the data's curves are ordered by their depth in it.

    Parameters
    ----------
    {shared}
    fraction : float or sequence of float, default 0.5
        The share of curves that is central. Several give nested bands along ``fraction``.

    Returns
    -------
    Dataset
        ``lower`` and ``upper``, NaN where no central curve is observed; ``central_count``, how
        many are observed at each point; and ``central``, whether each curve is one of them.

    References
    ----------
    López-Pintado and Romo (2009); Sun and Genton (2011).

    Examples
    --------
    >>> da = xr.DataArray(np.arange(10.0)[:, None], dims=("curve", "t"))
    >>> region = da.depth.central_region("t", fraction=[0.2, 0.8])
    >>> region.lower.values.ravel(), region.upper.values.ravel()
    (array([4., 1.]), array([5., 8.]))
    """
    frame = Frame.of(locals())
    several = np.ndim(fraction) > 0
    fractions = [checks.share(f, "fraction") for f in np.ravel(fraction).tolist()]
    if not fractions:
        raise ValueError("fraction is empty. Give at least one share, such as 0.5.")
    if several:
        checks.vacant(data, "fraction")
    order = Order(frame, method, data=True)
    curves, found = bridged(frame, frame.given), []
    for share in fractions:
        chosen = order.central(share)
        found.append([*aggregates.envelope(curves, chosen, frame.axes), chosen])
    described = {
        "lower": aggregates.in_units(frame, "lower edge of the central region"),
        "upper": aggregates.in_units(frame, "upper edge of the central region"),
        "central_count": {"long_name": "number of central curves observed"},
        "central": {"long_name": "whether the curve is central"},
    }
    variables = {}
    for (name, attrs), fields in zip(described.items(), zip(*found, strict=True), strict=True):
        field = fields[0]
        if several:
            field = field.holding(np.stack([each.array for each in fields], axis=-1))
        without = component if name == "central" else None
        variables[name] = frame.label(field, name, attrs, "fraction" if several else None, without)
    options = {"fraction": fractions if several else fractions[0], "method": method}
    attrs = {"long_name": "central region"} | frame.options.described | options
    region = frame.dataset(variables, attrs)
    return (
        region.assign_coords(fraction=fractions).transpose("fraction", ...) if several else region
    )


@maps_over_variables
def trimmed_mean(
    data: xr.DataArray,
    dim: Dims,
    *,
    trim: float = 0.2,
    method: Method = "mbd",
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    sample_weights: Any = None,
    phi: Phi = None,
    min_coverage: float | None = None,
    component: Hashable | None = None,
) -> xr.DataArray:
    """The mean curve without the least deep ones.

    Of the n curves that have a depth, the ``⌊trim × n⌋`` least deep are left out, except any that
    tie with a curve that stays. At each point the mean is over the remaining curves observed there.
    A curve on a coarser step is interpolated linearly within its steps.
    With ``reference``, the data's curves are ordered by their depth in it.

    Parameters
    ----------
    {shared}
    trim : float, default 0.2
        The share of curves to leave out, from 0 up to but not including 1.

    Returns
    -------
    DataArray
        One curve per problem, NaN where none of the remaining curves is observed.

    References
    ----------
    Fraiman and Muniz (2001).

    Examples
    --------
    >>> da = xr.DataArray([[0], [1], [2], [6], [100]], dims=("curve", "t"))
    >>> da.depth.trimmed_mean("t", trim=0.4).values
    array([3.])
    """
    if not isinstance(trim, Real) or not 0 <= trim < 1:
        raise ValueError(f"trim is the share of curves to leave out, 0 to below 1, not {trim!r}.")
    frame = Frame.of(locals())
    order = Order(frame, method, data=True)
    kept = order.central(1 - trim)
    if order.weights is not None:
        kept = kept.holding(kept.array * order.weights.array)
    total, count = aggregates.total(bridged(frame, frame.given), kept, frame.axes)
    attrs = _described(frame, "trimmed mean", method) | {"trim": trim}
    return frame.label(total.holding(ratio(total.array, count.array)), "trimmed_mean", attrs)


def _described(frame: Frame, what: str, method: Method) -> dict[str, Any]:
    options = {"method": method} | frame.options.described | frame.describe()
    return aggregates.in_units(frame, what) | options


def _labels(frame: Frame, at: xr.Variable) -> dict[Hashable, xr.Variable]:
    """The coordinates of the curve at a flat position among each problem's rows."""
    source, rows = frame.source, frame.rows
    sizes = {name: source.sizes[name] for name in rows}
    may_lack = at.ndim > 0 if is_lazy(at.data) else bool((at.data < 0).any())
    coords, labels = source.coords.variables, {}
    for name in dict.fromkeys([*rows, *coords]):
        label = coords[name] if name in coords else xr.Variable((name,), np.arange(sizes[name]))
        stacked = name in rows and getattr(index_of(source, name), "nlevels", 1) > 1
        if stacked or not set(label.dims) & set(rows):
            continue
        label = label.to_base_variable()
        dtype = label.dtype if isinstance(label.dtype, np.dtype) else np.dtype(object)
        dtype = np.dtype(float) if may_lack and dtype.kind in "biu" else dtype
        label = label if label.dtype == dtype else label.astype(dtype)
        label = label.set_dims(dict(label.sizes) | sizes)
        labels[name] = xr.apply_ufunc(
            partial(_take, len(rows)),
            label.chunk() if is_lazy(at.data) else label,  # dask cannot choose chunks for objects.
            at,
            input_core_dims=[rows, []],
            dask="parallelized",
            output_dtypes=[dtype],
            dask_gufunc_kwargs={"allow_rechunk": True},
            keep_attrs="override",
        )
    return labels


def _take(ndim: int, labels: np.ndarray, at: np.ndarray) -> np.ndarray:
    labels, at = labels.reshape(*labels.shape[:-ndim], -1), np.asarray(at)[..., None]
    shape = np.broadcast_shapes(labels.shape[:-1], at.shape[:-1])
    labels, at = (
        np.broadcast_to(labels, (*shape, labels.shape[-1])),
        np.broadcast_to(at, (*shape, 1)),
    )
    taken = np.take_along_axis(labels, at, axis=-1)
    if (at < 0).any():
        kind = taken.dtype.kind
        if kind in "biu":
            raise ValueError("No curve has a depth, so none is deepest. Is the data all NaN?")
        taken[at < 0] = _no_label(kind, taken.flat[0])
    return taken[..., 0]


def _no_label(kind: str, label: Any) -> Any:
    if kind in "SUT" or isinstance(label, str):
        return ""
    if hasattr(label, "calendar"):  # xarray cannot save cftime dates with NaN among them.
        return label.replace(year=9999, month=1, day=1, hour=0, minute=0, second=0, microsecond=0)
    return "NaT" if kind in "mM" else np.nan
