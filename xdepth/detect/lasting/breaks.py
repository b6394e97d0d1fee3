"""``changepoints``: where a series of curves changes for good."""

from collections.abc import Hashable
from numbers import Real

import xarray as xr

from ..._frame import Dims, Frame, needs_one_variable
from ..._frame.dims import as_dims, existing
from ..._frame.vocabulary import Context, Given
from ..._model import changes

#: A series needs this many curves, for two regimes of three.
_LEAST = 6


@needs_one_variable
def changepoints(
    data: xr.DataArray,
    dim: Dims,
    *,
    along: Hashable | None = None,
    level: float = 0.05,
    context: Context = "auto",
    given: Given = None,
    neighbours: Hashable | None = None,
) -> xr.Dataset:
    """Find where a series of curves changes for good, in level or in spread.

    Each curve is reduced to its mean departure from what was to be expected, and to the size of
    its departures. Steps in these are chosen by stepwise regression, and tested with an allowance
    for the search and for autocorrelation. Curves count by how much of them is observed. A regime
    has at least three curves, and one or two odd curves make none. A series has up to 12 changes
    of each kind. In a long one, a regime must last for about 3% of it.

    With ``neighbours``, a trend or a step that the members share is no change, and a member's
    change is not blamed on those that it explains. Without good neighbours, ``context="auto"``
    prefers a steady trend or slow wandering to a change, where they fit as well.

    Parameters
    ----------
    {shared}
    along : str, optional
        The dimension along which the curves follow each other, in the order of their dates or
        labels. It is needed unless only one is left. Other dimensions index separate series.
    level : float, default 0.05
        The chance that a series without a change is given one.

    Returns
    -------
    Dataset
        With one value per curve of:

        ``change``
            True on the first observed curve of a new regime.
        ``shift``
            The step in level there, in the data's units, or 0.
        ``spread_ratio``
            The new spread as a multiple of the old one, or 1.
        ``pvalue``
            The chance of so clear a step anywhere in a series that lacks it; 1 on other curves.
        ``departure``
            The series that was tested: the curve's mean departure from what was to be expected
            without any change, in the data's units.
        ``neighbours``
            With that keyword, how many members had a part in predicting the curve.

        The four numbers are NaN on curves that are not observed. Write ``found["shift"]``, since
        ``found.shift`` is a method of xarray's.

    References
    ----------
    James, James and Siegmund (1987), Tests for a change-point, Biometrika 74, for the p-values.

    Examples
    --------
    >>> tasmax = xdepth.datasets.station_network(12, 30, faults=0)
    >>> tasmax.loc["S003", 2010:] += 1
    >>> found = tasmax.depth.changepoints("day", along="year", neighbours="station")
    >>> table = found.to_dataframe().query("pvalue < 0.001")
    >>> table["shift"].round().to_dict()
    {('S003', 2010): 1.0}
    """
    if isinstance(level, bool) or not isinstance(level, Real) or not 0 < level <= 0.5:
        raise ValueError(f"level is a chance of a false alarm above 0, up to 0.5, not {level!r}.")
    grid = existing(dim, "dim", data)
    left = [name for name in data.dims if name not in grid and name != neighbours]
    chosen = left if along is None else existing(along, "along", data)
    if len(chosen) != 1 or chosen[0] in as_dims(dim):
        raise ValueError(
            f"along names the one dimension in which the curves follow each other: one of {left}."
        )
    frame = Frame(data, dim, sample=chosen, least=1)
    if frame.size < _LEAST:
        raise ValueError(
            f"A change needs three curves on each side, and there are {frame.size} along "
            f"{chosen[0]!r}. Use shorter curves, such as months in place of years."
        )
    (chance, shift, ratio, departure, count), options = changes(
        frame, context, given, neighbours, float(level)
    )
    described = {
        "change": (chance.holding(chance.array < 1), "whether a new regime begins", None),
        "shift": (shift, "change in level", data.attrs.get("units")),
        "spread_ratio": (ratio, "new spread over the old one", None),
        "pvalue": (chance, "p-value of the change", None),
        "departure": (departure, "mean departure from the expected", data.attrs.get("units")),
    }
    if neighbours is not None:
        described["neighbours"] = count, "number of neighbours used", None
    variables = {
        name: frame.variable(field, {"long_name": long_name, "units": units})
        for name, (field, long_name, units) in described.items()
    }
    attrs = {"long_name": "changepoints", "along": chosen[0], "level": level}
    return frame.dataset(variables, attrs | options)
