"""Series that share a time axis but each report on only some of its times.

The union of stations that report on different weekdays looks daily. Only the values show that each
is weekly.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from .._kernels.clean import NETCDF_FILL
from ._clock import DAY, Clock

#: Steps of the axis that are tried before all the values are read.
_PROBES = 24
#: Fewer steps than this show no cadence.
_FEWEST = 20
#: Longer steps than this many days are months, which meet on their dates.
_MONTH = 28


def follow_reports(clock: Clock, arrays: Sequence[np.ndarray]) -> None:
    """Give the clock the series' own steps, if they are regular and longer than the axis's.

    Time is the last axis of the arrays.
    """
    if (found := _own_steps(arrays, clock.positions, clock.instants, clock.gaps)) is None:
        return
    before, after, usual = found
    if DAY % usual or np.ptp(clock.instants[before] % usual):
        seen = [reported(values).reshape(-1, values.shape[-1]).any(axis=0) for values in arrays]
        clock.follow(np.any(seen, axis=0)[clock.positions], before, after)


def refuse_hidden_steps(block: np.ndarray, filled: np.ndarray, drifting: bool) -> None:
    """Stop at a block of a lazy result whose curves take turns in the ``filled`` cells.

    Its shape was fixed before any value was known. With ``drifting``, any series' longer
    step is as bad, since it falls on other columns in each period.
    """
    if found := _own_steps([block], filled, filled, np.diff(filled)):
        before, after, usual = found
        regular = before[filled[after] - filled[before] == usual]
        apart = usual <= _MONTH if drifting else np.ptp(filled[regular] % usual)
    else:
        steps = _on_longer_steps(block)[2] if drifting else np.empty(0, int)
        usual = int(steps.min(initial=_MONTH + 1))
        apart = usual <= _MONTH
    if apart:
        raise ValueError(
            f"A series has a value at only one in {usual} of the times, so the curves "
            "would not meet. fold can allow for that only in memory: load() the data first, "
            "or resample it to the series' own step."
        )


def refuse_mixed_steps(folded: xr.DataArray) -> None:
    """Stop if a series is on a longer step than the columns, and its years do not meet.

    The array is in memory, with the dimensions ``year`` and ``day``.
    """
    axes = folded.get_axis_num(["year", "day"])
    values = np.moveaxis(folded.data, axes, (-2, -1))
    places, seen, steps = _on_longer_steps(values.reshape(*values.shape[:-2], -1))
    seen = seen.reshape(-1, *values.shape[-2:])
    apart = np.flatnonzero(seen.any(axis=1).sum(axis=1) > 1.4 * seen.sum(axis=2).max(axis=1))
    if apart.size:
        others = [name for name in folded.dims if name not in ("year", "day")]
        at = zip(others, np.unravel_index(places[apart[0]], values.shape[:-2] or 1), strict=False)
        where = "".join(f" at {name}={folded[name].values[i]}" for name, i in at)
        more = f" (and {apart.size - 1} more)" * (apart.size > 1)
        raise ValueError(
            f"{folded.name or 'The series'}{where}{more} has a value at only one in "
            f"{steps[apart[0]]} of the times, so its years would not meet in the columns that the "
            "other series need. Fold it apart from them, or resample all to the longest step."
        )


def _on_longer_steps(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The series (..., time) on a regular step above 1: their flat places, values seen, steps."""
    size = values.shape[-1]
    # A month's times now and then show most series to be dense, or empty.
    runs = np.arange(0, size - 30, 229)[:, None] + np.arange(30)
    if reported(values[..., runs[len(runs) // 2 :: 16, :8]]).all():
        runs = runs[:0]
    seen = reported(values[..., runs])
    pairs = np.count_nonzero(seen[..., 1:] & seen[..., :-1], axis=(-2, -1))
    suspect = np.atleast_1d(5 * pairs < np.count_nonzero(seen, axis=(-2, -1)))
    seen = reported(np.atleast_2d(values)[suspect])
    series, times = np.nonzero(seen)
    gaps = np.diff(times) * (np.diff(series) == 0)
    alike = np.flatnonzero((gaps[1:] > 1) & (abs(np.diff(gaps)) <= 0.3 * gaps[1:])) + 1
    count = np.bincount(series[alike], minlength=len(seen))
    regular = count >= 0.4 * seen.sum(axis=1) + _FEWEST // 2
    steps = np.bincount(series[alike], gaps[alike], len(seen))[regular] / count[regular]
    return np.flatnonzero(suspect)[regular], seen[regular], steps.round().astype(int)


def _own_steps(
    arrays: Sequence[np.ndarray], positions: np.ndarray, times: np.ndarray, gaps: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int] | None:
    """The series' steps and their usual length, if that is regular and exceeds the times' gaps."""
    if len(gaps) < _FEWEST:
        return None
    stride = len(gaps) // (8 * _PROBES) | 1
    some = gaps[::stride]
    short = np.sort(some)[len(some) // 10]
    probes = np.flatnonzero(some <= short) * stride
    if any(_dense(values, positions, probes) for values in arrays):
        return None
    before, after = _steps(arrays, positions)
    own = times[after] - times[before]
    if len(own) < _FEWEST:
        return None
    shortest, usual = np.quantile(own, [0.05, 0.5], method="lower")
    if shortest < 1.4 * short or np.mean(abs(own - usual) <= 0.3 * usual) < 0.5:
        return None
    return before, after, int(usual)


def reported(values: np.ndarray) -> np.ndarray:
    """Where there is a value."""
    if values.dtype.kind != "f":
        return np.ones(values.shape, bool)
    return (values == values) & (values != np.float64(NETCDF_FILL))


def _dense(values: np.ndarray, positions: np.ndarray, probes: np.ndarray) -> bool:
    """Whether values at the probed times are often followed by one at the next time."""
    for count in (2, _PROBES) if values.size > 1000 * len(positions) else (_PROBES,):
        tried = probes[:: -(-len(probes) // count)]
        first, second = (reported(values[..., positions[tried + k]]) for k in (0, 1))
        if 5 * np.count_nonzero(first & second) > np.count_nonzero(first):
            return True
    return False


def _steps(arrays: Sequence[np.ndarray], positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs of times at which some series has consecutive values."""
    size, pairs = len(positions), []
    for values in arrays:
        series, times = np.nonzero(reported(values)[..., positions].reshape(-1, size))
        pairs.append(pd.unique((times[:-1] * size + times[1:])[series[:-1] == series[1:]]))
    return np.divmod(np.unique(np.concatenate(pairs)), size)
