"""The times of day of a sub-daily record."""

import datetime as dt
import math

import numpy as np
import pandas as pd

from .._frame.align import some
from ._clock import DAY, HOUR, SECOND, Clock
from ._steps import commonest, quiet_phase, sustained

#: A result with more cells than this may not be a hundred times the size of the record.
SPARSE = 10**7
_MINUTE = 60 * SECOND
_SIXTIETHS = np.array([1, 2, 3, 5, 6, 10, 12, 15, 20, 30])
#: The steps that a record with jitter may be meant to have.
_ROUND = np.concatenate(
    [_SIXTIETHS * SECOND, _SIXTIETHS * _MINUTE, np.array([1, 2, 3, 4, 6, 8, 12, 24]) * HOUR]
)


def times_of_day(clock: Clock, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns' times of day, and the clock's readings moved onto them.

    Days begin ``shift`` after midnight.
    """
    step = commonest(clock.gaps)
    even = _phases(clock.instants, step).size == 1
    if even and DAY % step:
        if step < DAY:
            return _counted(clock, step, shift)
        step = math.gcd(step, DAY)
    elif not even or (clock.zone is not None and _phases(clock.wall, step).size > 1):
        for guess in _guesses(clock.gaps, step):
            if found := _snapped(clock, guess, shift):
                return found
        if DAY % step and step < DAY and _mostly_even(clock, step):
            return _counted(clock, step, shift)
        step = DAY if DAY % step else step  # A timetable, such as 07:00, 14:00 and 21:00.
        _refuse_strays(clock, step)
    return _slots(clock, step, _phases(clock.wall, step)), clock.wall


def _slots(clock: Clock, step: int, phases: np.ndarray) -> np.ndarray:
    if DAY // step * len(phases) > max(SPARSE, 100 * len(clock.wall)):
        raise ValueError(
            f"{clock.dim!r} has steps of {dt.timedelta(microseconds=step)}, too fine to span days "
            f"with {len(clock.wall)} times. Resample it to a longer step."
        )
    return np.add.outer(np.arange(0, DAY, step), phases).ravel()


def _counted(clock: Clock, step: int, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """A step that does not divide the day: each time counts for the step of the day it lies in."""
    slots = _slots(clock, step, np.zeros(1, np.int64))
    days, within = np.divmod(clock.wall - shift, DAY)
    first = np.searchsorted(slots, shift)
    passing = (np.roll(slots, -first) - shift) % DAY
    return slots, days * DAY + shift + passing[within // step]


def _mostly_even(clock: Clock, step: int) -> bool:
    """Whether the record keeps to the step but for a few restarts, none of them too early."""
    return bool(clock.gaps.min() == step and np.mean(clock.gaps % step == 0) > 0.9)


def _rounded(gaps: np.ndarray) -> np.ndarray:
    """The nearest round steps."""
    return _ROUND[np.searchsorted(np.sqrt(_ROUND[1:] * 1.0 * _ROUND[:-1]), gaps)]


def _guesses(gaps: np.ndarray, step: int) -> list[int]:
    """The round step that the record's lasting steps are multiples of, then its median one."""
    rounded = _rounded(gaps)
    if DAY % step == 0 and 2 * np.count_nonzero(gaps == step) > len(gaps):
        rounded = np.where(gaps == step, step, rounded)
    usual = commonest(rounded)
    lasting = np.unique(rounded[sustained(rounded, 6)]).tolist()
    median = round(np.median(gaps) / _MINUTE) * _MINUTE
    divides = usual / 2 < median < DAY and DAY % median == 0
    guesses = [math.gcd(usual, *lasting), *[median] * bool(divides)]
    return guesses[::-1] if np.mean(abs(gaps - median) < median / 20) > 0.98 else guesses


def _snapped(clock: Clock, step: int, shift: int) -> tuple[np.ndarray, np.ndarray] | None:
    """``times_of_day`` with one column for each step, if no two times then share one."""
    wall = clock.wall
    quiet, room = quiet_phase(wall, step)
    offsets = wall - clock.instants
    steady = offsets[clock.before] == offsets[clock.after]
    # Close offsets are one time. Otherwise a value rather stays in the day that it lies in.
    close = 4 * room >= 3 * step or not steady.all()
    for cut in (quiet, shift) if close else (shift, quiet):
        counts, phases = np.divmod(wall - cut, step)
        if (steady & (counts[clock.before] == counts[clock.after])).any():
            continue
        times = _slots(clock, step, np.zeros(1, np.int64))
        days, columns = np.divmod(counts, len(times))
        used = pd.unique(columns)
        if room < step and len(pd.unique(wall % DAY)) == len(used):
            return None  # A timetable, whose times stand as they are.
        usual = np.full(len(times), _usual(phases + cut, step))
        if len(used) <= 8:  # A timetable's times may have moved too.
            own = [_usual(phases[columns == column] + cut, step) for column in used]
            usual[used] = own if 10 * np.ptp(own) > step else usual[used]
        times += usual
        return np.sort(times % DAY), days * DAY + times[columns]
    return None


def _usual(times: np.ndarray, step: int) -> int:
    """The roundest time in the middle half of these."""
    low, middle, high = np.quantile(times, [0.25, 0.5, 0.75], method="lower")
    units = [step, *_ROUND[step > _ROUND][::-1], 1]
    rounded = ((middle + unit // 2) // unit * unit for unit in units)
    return int(next(time for time in rounded if low <= time <= high))


def _phases(times: np.ndarray, step: int) -> np.ndarray:
    """The distinct remainders of the times."""
    changes = np.flatnonzero(np.diff(times) != step)
    return np.unique(np.append(times[changes], times[-1]) % step)


def _refuse_strays(clock: Clock, step: int) -> None:
    """A record may change its step, but extra times would each get a column of their own."""
    times = clock.instants
    regular = np.isin(times + step, times) | np.isin(times - step, times)
    _, phase, counts = np.unique(times % step, return_inverse=True, return_counts=True)
    stray = 2 * np.bincount(phase, regular) < counts
    if len(counts) > 1 and stray.any():
        rarest = np.flatnonzero(stray[phase])
        rarest = rarest[np.argsort(counts[phase[rarest]], kind="stable")]
        usual = commonest(_rounded(clock.gaps))
        rule = pd.tseries.frequencies.to_offset(pd.Timedelta(usual, "us")).freqstr
        raise ValueError(
            f"The times of {clock.dim!r} are not on a regular step: {some(clock.name(rarest))}. "
            f"Drop the extra ones, or average each step, as in "
            f"data.resample({{{clock.dim!r}: {rule!r}}}).mean()."
        )
