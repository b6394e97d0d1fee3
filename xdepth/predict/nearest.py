"""``analogues``: the curves that are most like each curve."""

import math
from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from .._compile.interrupt import checkpoint
from .._engine import Field, Output, is_lazy, sweep
from .._frame import Dims, Frame, Weights, checks, needs_one_variable
from .._frame.align import index_of
from .._frame.cost import afford
from .._frame.values import refuse_infinite
from .._frame.weighting import grid_weights
from .._kernels.clean import clean
from .._kernels.pairs import Curves, square_sums
from .._reference.identity import Known

#: An analogue has at least this share of the curve's points. On fewer, it could match by luck.
_OVERLAP = 0.5
#: The distances that are held at once.
_BLOCK = 1 << 20
#: What stands for no label, by the kind of the labels' type.
_NO_LABEL = {"M": "NaT", "m": "NaT", "f": np.nan, "i": -1, "U": "", "S": b""}


@needs_one_variable
def analogues(
    data: xr.DataArray,
    dim: Dims,
    *,
    k: int = 5,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    weights: Weights = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """The k curves that are nearest to each curve, on the points that it has.

    The distance is the root mean square difference over shared points. An analogue must have at
    least half of the curve's points, by weight, and a curve is never its own. Components count
    in units of their mean absolute deviation.

    Parameters
    ----------
    {shared}
    k : int, default 5
        How many to find.
    reference : DataArray or Reference, optional
        Search this sample, and not the data.

    Returns
    -------
    Dataset
        Per curve and along ``analogue``, from the nearest on: ``distance``, and for each
        dimension of the sample, such as ``date``, the labels ``analogue_date``, which suit
        ``sel``. Unlabelled curves have their positions. Where the distance is NaN there is no
        further analogue, and the label is NaT, NaN, -1 or empty if its type has such a value.

    Examples
    --------
    >>> past = xr.DataArray([[1, 2, 3], [5, 5, 5], [2, 2, 9]], dims=("year", "month"))
    >>> past = past.assign_coords(year=[2021, 2022, 2023])
    >>> now = xr.DataArray([2, 2, np.nan], dims="month")
    >>> found = now.depth.analogues("month", k=2, reference=past)
    >>> found.analogue_year.values, past.sel(year=found.analogue_year, month=2).values
    (array([2023, 2021]), array([9, 3]))
    """
    frame = Frame.of(locals(), joint=True, least=1)
    k, alone = checks.count(k, "k"), reference is None
    if k > frame.size - alone:
        raise ValueError(f"k={k} is more than the {frame.size - alone} curves to choose from.")
    checks.vacant(data, "analogue")
    parts = math.prod(data.sizes[name] for name in frame.extra)
    time = frame.curves * frame.size * (0.1 * frame.points * parts + 10)
    afford("analogues", frame, time, "Select fewer curves, or search a smaller reference=.")

    shape, axes = frame.data.array.shape, frame.axes
    batch, rows = shape[: axes.batch], shape[axes.batch : axes.batch + axes.rows]
    fields = [
        frame.data,
        Field(frame.sample_field.array, "reference", raw=True),
        grid_weights(frame, masked=False),
        Field(_numbered(batch + (1,) * (axes.rows + axes.grid)), "problem", raw=True),
        Field(_numbered((1,) * axes.batch + rows + (1,) * axes.grid), "curve", raw=True),
    ]
    keeping = frame.fitted and not any(is_lazy(field.array) for field in fields)
    distance, found = sweep(
        partial(_tile, k, alone, frame.keep(dict, "analogues") if keeping else None),
        fields,
        [Output("curve", (k,)), Output("curve", (k,), np.int64)],
        axes,
        whole="curve",
        name="analogues",
    )
    positions = frame.variable(found, {}, "analogue")
    variables = {}
    for name, labels in frame.keep(partial(_labels, frame), "analogue labels").items():
        picked = xr.apply_ufunc(
            partial(np.take, labels), positions, dask="parallelized", output_dtypes=[labels.dtype]
        )
        picked.attrs["long_name"] = f"{name} of the analogue"
        variables[f"analogue_{name}"] = picked
    units = None if frame.extra else data.attrs.get("units")
    described = {"long_name": "root mean square difference", "units": units}
    variables["distance"] = frame.variable(distance, described, "analogue")
    return frame.dataset(variables, {"long_name": "analogues", "k": k, "weights": weights})


def _numbered(shape: tuple[int, ...]) -> np.ndarray:
    return np.arange(math.prod(shape)).reshape(shape)


def _labels(frame: Frame) -> dict[Hashable, np.ndarray]:
    """The labels of the sample's curves, in one row, and then one that stands for none."""
    sizes = [frame.baseline.sizes[name] for name in frame.sample]
    found = {}
    for name, at in zip(frame.sample, np.indices(sizes), strict=True):
        index = index_of(frame.baseline, name)
        index = pd.RangeIndex(frame.baseline.sizes[name]) if index is None else index
        for level in range(index.nlevels):
            own = index.get_level_values(level)
            own = own.tz_convert(None) if getattr(own, "tz", None) else own
            labels = np.asarray(own, str if own.inferred_type == "string" else None)[at.ravel()]
            none = np.array([_NO_LABEL.get(labels.dtype.kind, labels[0])], labels.dtype)
            found[own.name if index.nlevels > 1 else name] = np.concatenate([labels, none])
    return found


class _Archive:
    """One sample (curve, point, component), ready to be searched."""

    def __init__(self, values: np.ndarray) -> None:
        refuse_infinite(values, "analogues", squared=True)
        self.values, self.known = values, Known(values[None])
        some = np.sort(values[:: len(values) // 64 + 1], axis=0)
        middle = np.take_along_axis(some, (some == some).sum(axis=0, keepdims=True) // 2, 0)[0]
        self.centre = np.where(middle == middle, middle, np.fmin.reduce(values))
        self.scales = np.ones(values.shape[2])
        if values.shape[2] > 1:
            counts = (values == values).sum(axis=0)
            spread = np.nansum(abs(values - np.nansum(values, axis=0) / counts.clip(1)), (0, 1))
            constant = ~(np.fmax.reduce(values) > np.fmin.reduce(values)).any(axis=0)
            self.scales = np.where(constant, np.inf, spread / counts.sum(axis=0).clip(1))
        flat = self._standard(values)
        self.curves = Curves.of(flat, flat == flat)

    def _standard(self, values: np.ndarray) -> np.ndarray:
        return ((values - self.centre) / self.scales).reshape(len(values), -1)

    def nearest(
        self, values: np.ndarray, weights: np.ndarray, own: np.ndarray, k: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distances and rows of each curve's k nearest, other than the row ``own``."""
        weights, size = weights.repeat(len(self.scales)), len(self.values)
        flat = self._standard(values)
        curves = Curves.of(flat, flat == flat)
        squares, shared = square_sums(curves, self.curves, weights)
        norms = curves.squares @ weights
        squares += np.multiply.outer(1e-11 * norms + 1e-300, np.arange(size) / size)  # For ties.
        enough = shared >= np.maximum((_OVERLAP - 1e-9) * (flat == flat) @ weights, 1e-300)[:, None]
        squares /= np.where(enough, shared, np.nan)
        squares[own >= 0, own[own >= 0]] = np.nan
        rows = np.sort(np.argpartition(squares, k - 1, axis=1)[:, :k], axis=1)

        # The products lose digits where curves are close, so the chosen ones are measured anew.
        distances = np.empty(rows.shape)
        for j, row in enumerate(rows.T):
            steps = ((values - self.values[row]) / self.scales).reshape(flat.shape)
            seen = steps == steps
            distances[:, j] = (
                np.where(seen, steps, 0) ** 2 @ weights / (seen @ weights).clip(1e-300)
            )
        distances[np.isnan(np.take_along_axis(squares, rows, 1))] = np.nan
        order = np.argsort(distances, axis=1, kind="stable")
        apart = np.sqrt(np.take_along_axis(distances, order, 1))
        return apart, np.where(apart == apart, np.take_along_axis(rows, order, 1), -1)


def _tile(
    k: int,
    alone: bool,
    kept: dict[int, _Archive] | None,
    values: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    problems: np.ndarray,
    rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    refuse_infinite(values, "analogues", squared=True)
    distances = np.empty((*values.shape[:2], k))
    found = np.empty(distances.shape, np.int64)
    for p, problem in enumerate(problems.tolist()):
        archives = {} if kept is None else kept
        if problem not in archives:
            archives[problem] = _Archive(clean(samples[p]).reshape(*samples.shape[1:3], -1))
        archive, curves = archives[problem], values[p].reshape(*values.shape[1:3], -1)
        own = rows[p] if alone else archive.known.twins(curves[None])[0]
        step = max(_BLOCK // samples.shape[1], 64)
        for start in range(0, len(curves), step):
            checkpoint()
            part = slice(start, start + step)
            distances[p, part], found[p, part] = archive.nearest(
                curves[part], weights[p], own[part], k
            )
    return distances, found
