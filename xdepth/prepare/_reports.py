"""Series that share a time axis but each report on only some of its times.

The union of stations that report on different weekdays looks daily. Only the values show that each
is weekly.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._kernels.clean import NETCDF_FILL
from ._clock import DAY, Clock

#: Steps of the axis that are tried before all the values are read.
_PROBES = 24
#: Fewer steps than this show no cadence.
_FEWEST = 20


def follow_reports(clock: Clock, arrays: Sequence[np.ndarray]) -> None:
    """Give the clock the series' own steps, if they are regular and longer than the axis's.

    Time is the last axis of the arrays.
    """
    if (found := _own_steps(arrays, clock.positions, clock.instants, clock.gaps)) is None:
        return
    before, after, usual = found
    if DAY % usual or np.ptp(clock.instants[before] % usual):
        seen = [_seen(values).reshape(-1, values.shape[-1]).any(axis=0) for values in arrays]
        clock.follow(np.any(seen, axis=0)[clock.positions], before, after)


def refuse_hidden_steps(block: np.ndarray, filled: np.ndarray, drifting: bool) -> None:
    """Stop at a block of a lazy result whose curves take turns in the ``filled`` cells.

    Its shape was fixed before any value was known. With ``drifting``, a step that the series all
    share is as bad, since it falls on other columns in each period.
    """
    if (found := _own_steps([block], filled, filled, np.diff(filled))) is None:
        return
    before, after, usual = found
    regular = before[filled[after] - filled[before] == usual]
    monthly = drifting and usual > 28  # Months meet on their dates.
    if not monthly and (drifting or np.ptp(filled[regular] % usual)):
        raise ValueError(
            f"Each series has a value at only one in {usual} of the times, so the curves "
            "would not meet. fold can allow for that only in memory: load() the data first, "
            "or resample it to the series' own step."
        )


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


def _seen(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        return np.ones(values.shape, bool)
    return (values == values) & (values != np.float64(NETCDF_FILL))


def _dense(values: np.ndarray, positions: np.ndarray, probes: np.ndarray) -> bool:
    """Whether values at the probed times are often followed by one at the next time."""
    for count in (2, _PROBES) if values.size > 1000 * len(positions) else (_PROBES,):
        tried = probes[:: -(-len(probes) // count)]
        first, second = (_seen(values[..., positions[tried + k]]) for k in (0, 1))
        if 5 * np.count_nonzero(first & second) > np.count_nonzero(first):
            return True
    return False


def _steps(arrays: Sequence[np.ndarray], positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs of times at which some series has consecutive values."""
    size, pairs = len(positions), []
    for values in arrays:
        series, times = np.nonzero(_seen(values)[..., positions].reshape(-1, size))
        pairs.append(pd.unique((times[:-1] * size + times[1:])[series[:-1] == series[1:]]))
    return np.divmod(np.unique(np.concatenate(pairs)), size)
