"""Turn samples into smooth densities."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, TypeVar

import numpy as np
import xarray as xr

from .._engine import Output, is_lazy, is_part, sweep
from .._frame import Dims, Frame, checks, maps_over_variables
from .._frame.dims import existing
from .._frame.order import ascending
from .._frame.public import _curve_variables
from .._frame.units import one_unit, units_of
from .._frame.values import numeric
from .._kernels.clean import clean
from ._grid import increasing
from ._kernels import logspline
from ._kernels.log_densities import exponential
from ._kernels.seasons import balanced

F = TypeVar("F", bound=Callable[..., Any])

#: The default penalty, per observed value.
_PENALTY = 4e-7


def _on_one_grid(func: F) -> F:
    """Give a Dataset's variables one support, since they will share the dimension ``value``."""

    @wraps(func)
    def public(data: Any, dim: Dims, **options: Any) -> Any:
        chosen = options.get("support") is not None or np.ndim(options.get("grid", 0)) > 0
        if isinstance(data, xr.Dataset) and not chosen:
            arrays = [data[name] for name in _curve_variables(data, dim, {})]
            units = {array.name: units_of(array) for array in arrays}
            if not all(one_unit(a, b) for a in units.values() for b in units.values()):
                raise ValueError(
                    f"Variables in different units, {units}, cannot share a grid of values. "
                    "Select one as ds[name]."
                )
            ends = [_support(numeric(array)) for array in arrays]
            options["support"] = _Found((np.min(ends), np.max(ends)))
        return func(data, dim, **options)

    return public  # type: ignore[return-value]


@_on_one_grid
@maps_over_variables
def densities(
    data: xr.DataArray,
    dim: Dims,
    *,
    support: tuple[float, float] | None = None,
    knots: int | Sequence[float] | Literal["quantiles"] = 8,
    penalty: float | None = None,
    grid: int | Sequence[float] = 201,
    min_count: int = 20,
    balance: float = 0.5,
) -> xr.DataArray:
    """Replace the values along ``dim`` by their smooth density, along a new dimension ``value``.

    The density is ``exp(W) / ∫exp(W)``, where W is the cubic spline with zero integral that
    minimises ``-Σ W(x_i) + N log ∫exp(W) + penalty ∫(W'')²`` over the N observed values: a
    compositional spline (Machalová, Talská, Hron and Gába, 2021). The support is rescaled to
    [0, 1] in this formula, so the units do not matter. Ties need no special treatment.

    Parameters
    ----------
    data : DataArray
        The samples, such as daily temperatures by station, year and day. NaN is unobserved.
    dim : str or sequence of str
        The dimension that holds one sample's values.
    support : (float, float), optional
        The interval that all densities share. Values outside count at its nearer end. By default
        the range of the data, without stray values that lie beyond the 1% and 99% quantiles by
        more than the distance between these. Chunked data needs it, or an explicit ``grid``.
    knots : int, sequence of float or "quantiles", default 8
        The interior knots, or how many equally spaced ones. The densities span ``knots + 3``
        dimensions. "quantiles" puts eight at the ninths of all the values in the support, as in
        Mondon (2025); tied ones count once. It needs data in memory.
    penalty : float, optional
        Larger is smoother. By default ``4e-7 N``, which is 1.5e-4 for a year of days: it smooths
        full and sparse years alike, so that a change in completeness makes no trend. At 0, every
        interval between knots needs values of every sample.
    grid : int or sequence of float, default 201
        Where to evaluate the densities, or at how many equally spaced points of the support.
        The ends of an explicit grid are the default support.
    min_count : int, default 20
        A sample with fewer values, or whose values are all equal, is unobserved.
    balance : float, default 0.5
        A sample is unobserved if a season (any twelfth, quarter or half of ``dim``) holds less
        than this share of its due, beyond what values lost at random would explain. In a year
        of days, a gap of 17 days does that. Pass 0 if the order along ``dim`` means nothing.

    Returns
    -------
    DataArray
        Positive, with trapezoid integral 1, or NaN throughout. Its attributes tell
        :func:`ics` to work in the Bayes space.

    Examples
    --------
    >>> tasmax = xdepth.datasets.station_network(3, 5, faults=0, gaps=False)
    >>> density = tasmax.depth.densities("day")
    >>> density.dims, round(float(density.integrate("value").mean()), 9)
    (('station', 'year', 'value'), 1.0)
    """
    frame = Frame(_in_order(data, dim), dim, least=1)
    checks.vacant(data, "value", replacing=frame.grid)
    if penalty is not None and not 0 <= penalty < np.inf:
        raise ValueError(f"penalty must be finite and not negative, not {penalty!r}.")
    if not 0 <= balance <= 1:
        raise ValueError(f"balance is a share from 0 to 1, not {balance!r}.")
    if checks.count(min_count, "min_count", 2) > frame.points:
        raise ValueError(
            f"A sample along {frame.grid} has only {frame.points} values, and min_count is "
            f"{min_count}. Pool more dimensions in dim=, or lower min_count."
        )
    if support is None:
        support = tuple(increasing(grid, "grid")[[0, -1]]) if np.ndim(grid) else None
    support = _support(frame.source) if support is None else support
    if len(increasing(support, "support")) != 2:
        raise ValueError(f"support must be (lowest, highest), not {support!r}.")
    low, high = map(float, support)
    if isinstance(knots, str):
        knots = _quantiles(knots, frame.source, low, high)
    breaks, x = _breaks(knots, low, high), _points(grid, low, high)
    smoother = _Smoother(
        tuple(breaks.tolist()),
        tuple(x.tolist()),
        penalty,
        min_count,
        float(balance),
        strict=not isinstance(support, _Found),
    )
    outputs = [Output("curve", (len(x),))]
    (field,) = sweep(smoother, [frame.data], outputs, frame.axes, whole="curve", name="densities")
    if not is_part(field.array) and np.isnan(field.array[..., 0]).all():
        warnings.warn(
            f"No sample has min_count={min_count} values, not all equal, spread over all of "
            f"{frame.grid}. For one season, select it rather than mask it, or pass balance=0.",
            stacklevel=4,
        )

    source = frame.source.attrs
    what, units = source.get("long_name") or data.name or "value", source.get("units")
    attrs = {
        "long_name": f"density of {what}",
        "units": f"1/({units})" if units else None,
        "space": "bayes",
        "dimension": len(breaks) + 1,
        "dim": frame.grid,
        "support": (low, high),
        "knots": breaks[1:-1].tolist(),
        "penalty": f"{_PENALTY:g} N" if penalty is None else penalty,
        "min_count": min_count,
        "balance": balance,
    }
    result = frame.label(field, "densities", attrs, extra="value")
    described = {"long_name": str(what)} | ({"units": units} if units else {})
    return result.transpose(..., "value").assign_coords(value=("value", x, described))


@dataclass(frozen=True)
class _Smoother:
    """The tile function. If ``strict``, the support is the user's and must suit the values."""

    breaks: tuple[float, ...]
    grid: tuple[float, ...]
    penalty: float | None
    min_count: int
    balance: float
    strict: bool

    def __call__(self, tile: np.ndarray) -> np.ndarray:
        samples = tile.reshape(-1, tile.shape[-1])
        low, high, x = self.breaks[0], self.breaks[-1], np.array(self.grid)
        basis = logspline.splines(tuple((at - low) / (high - low) for at in self.breaks))
        sums, observed, outside = logspline.summarise(
            samples, low, high, basis.breaks, basis.pieces
        )
        if np.isinf(samples[outside > 0]).any():
            raise ValueError("The data has infinite values. Mask them: da.where(np.isfinite(da)).")
        kept = observed >= self.min_count
        if self.balance:
            kept &= balanced(samples, self.balance)
        astray = samples[kept & (outside == observed)]
        if self.strict and astray.size:
            raise ValueError(
                f"A sample runs from {np.nanmin(astray[0]):g} to {np.nanmax(astray[0]):g}, all "
                f"outside the support ({low:g}, {high:g}). Widen support=, or mask those values."
            )
        kept &= sums.any(-1)
        count = observed[kept]
        penalties = np.full(len(count), _PENALTY) if self.penalty is None else self.penalty / count
        fits = logspline.fit(
            sums[kept], penalties, basis.values, basis.weights, basis.roughness, basis.centres
        )
        if np.isnan(fits).any():
            raise ValueError(
                f"A sample is too concentrated within the support ({low:g}, {high:g}) for its fit "
                "to converge. Use a narrower support, fewer knots or the default penalty."
            )
        steps = np.diff(x)
        out = np.full((len(samples), len(x)), np.nan)
        logs = fits @ logspline.evaluate(basis.breaks, (x - low) / (high - low)).T
        out[kept] = exponential(logs, (np.append(steps, 0) + np.append(0, steps)) / 2)
        return out.reshape(*tile.shape[:2], -1)


class _Found(tuple[float, float]):
    """A support that was taken from the data."""


def _support(data: xr.DataArray) -> _Found:
    if is_lazy(data.data):
        raise ValueError(
            "The default support depends on the values, so chunked data needs "
            "support=(lowest, highest)."
        )
    values = clean(data.to_numpy().ravel("K"))
    values.sort()
    values = values[np.searchsorted(values, -np.inf, "right") : np.searchsorted(values, np.inf)]
    if not values.size or values[0] == values[-1]:
        raise ValueError("The data has fewer than two different finite values, so no density.")
    low, high = values[[len(values) // 100, -1 - len(values) // 100]]
    if low < high:
        first = np.searchsorted(values, 2 * low - high)
        values = values[first : np.searchsorted(values, 2 * high - low, "right")]
    return _Found((values[0], values[-1]))


def _in_order(data: xr.DataArray, dim: Dims) -> xr.DataArray:
    """Seasons are runs along the flattened sample: sort it, with its longest dimension slowest."""
    names = sorted(existing(dim, "dim", data), key=lambda name: -data.sizes[name])
    return data.isel({name: ascending(data[name]) for name in names}).transpose(..., *names)


def _quantiles(knots: str, data: xr.DataArray, low: float, high: float) -> Any:
    if knots != "quantiles":
        raise ValueError(f"knots is a count, a sequence or 'quantiles', not {knots!r}.")
    if is_lazy(data.data):
        raise ValueError(
            "Quantiles depend on the values, so chunked data needs the knots as a list, such as "
            "attrs['knots'] of the densities of a part of it."
        )
    values = clean(data.to_numpy().ravel("K"))
    values = values[(values >= low) & (values <= high)]
    if not values.size:
        return 0
    values.sort()  # Faster than the selection that quantile would make.
    inner = np.quantile(values, np.arange(1, 9) / 9, overwrite_input=True)
    # Knots that all but coincide would make the penalty swamp the likelihood in rounding.
    kept, least = [low], (high - low) / 200
    for knot in inner[inner < high - least]:
        kept += [float(knot)] * bool(knot > kept[-1] + least)
    return kept[1:] or 0


def _breaks(knots: Any, low: float, high: float) -> np.ndarray:
    if np.ndim(knots) == 0:
        return np.linspace(low, high, checks.count(knots, "knots", 0) + 2)
    inner = increasing(knots, "knots")
    if ((inner < low) | (inner > high)).any():
        raise ValueError(f"The knots {knots} must lie within the support ({low:g}, {high:g}).")
    return np.unique([low, *inner, high])


def _points(grid: Any, low: float, high: float) -> np.ndarray:
    if np.ndim(grid) == 0:
        return np.linspace(low, high, checks.count(grid, "grid", 2))
    x = increasing(grid, "grid")
    if len(x) < 2 or x[0] < low or x[-1] > high:
        raise ValueError(f"grid needs two or more points, all in the support ({low:g}, {high:g}).")
    return x
