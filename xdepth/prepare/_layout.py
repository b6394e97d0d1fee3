"""Which cell of the folded array each timestamp belongs in."""

import datetime as dt
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._frame.align import some
from ._clock import DAY, HOUR, Clock

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
#: A result with more cells than this may not be a hundred times the size of the record.
_SPARSE = 10**7


class Layout(NamedTuple):
    """The new dimensions with their labels, and each time's cell in their flattened product.

    ``nominal()`` gives the clock's reading at every cell, whether the record has it or not.
    """

    labels: dict[str, np.ndarray]
    cells: np.ndarray
    nominal: Callable[[], np.ndarray]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(labels) for labels in self.labels.values())


def lay_out(clock: Clock, period: str, start: Any) -> Layout:
    """Place the times, or explain why they cannot be."""
    if period not in ("year", "week", "day"):
        raise ValueError(f"period={period!r} is unknown. Use 'year', 'week' or 'day'.")
    if not clock.gaps.all():
        repeated = np.flatnonzero(clock.gaps == 0)
        repeated = repeated[np.unique(clock.instants[repeated], return_index=True)[1]]
        raise ValueError(
            f"{clock.dim!r} has duplicate times: {some(clock.name(repeated))}. If they come from "
            "a clock change, use the UTC times and pass tz=, or use pandas' tz_localize(zone, "
            f"ambiguous='infer'). Otherwise use drop_duplicates({clock.dim!r}), or average them."
        )
    days = clock.wall // DAY
    sharing = np.count_nonzero(days[1:] == days[:-1])
    slots = _times_of_day(clock) if 10 * sharing > len(days) else None
    if slots is None and period == "day":
        raise ValueError(
            f"period='day' needs several times a day, but {clock.dim!r} has daily or longer steps. "
            "Use period='year' or 'week'."
        )
    if slots is None and sharing:
        _refuse_crowding(clock, days, "day")
    if period == "year":
        layout = _years(clock, days, slots, start)
    else:
        layout = (
            _weeks(clock, days, slots, start) if period == "week" else _days(clock, slots, start)
        )
    if math.prod(layout.shape) > max(_SPARSE, 100 * len(days)):
        first, last = clock.name(np.array([0, -1]))
        raise ValueError(
            f"The {len(days)} times of {clock.dim!r} run from {first} to {last}, "
            f"so the result, of shape {layout.shape}, would be almost empty. Drop stray dates, "
            "resample to a longer step, or choose a shorter period."
        )
    return layout


def _years(clock: Clock, days: np.ndarray, slots: np.ndarray | None, start: Any) -> Layout:
    years, origin, exists = clock.almanac()
    month, day = _month_and_day(start, clock)
    firsts = np.cumsum(clock.months) - clock.months
    width = exists.shape[1]
    cells = np.flatnonzero(exists)[days - origin]
    name, shift, columns = "day", firsts[month] + day, np.arange(width)
    if slots is None and _monthly(clock, cells, firsts):
        if day:
            raise ValueError(f"Monthly data needs a start on a month's first day, not {start!r}.")
        cells = cells // width * 12 + np.searchsorted(firsts, cells % width, "right") - 1
        _refuse_crowding(clock, cells, "month")
        if (np.diff(cells) >= 12).all():
            raise ValueError(
                f"{clock.dim!r} has one time a year, so a year has no curve. The series itself may "
                f"be the curve: pass dim={clock.dim!r} to a depth, without folding."
            )
        name, shift, columns = "month", month, firsts
    count = len(columns)
    low, high = (cells.min() - shift) // count, (cells.max() - shift) // count + 1
    cells -= low * count + shift
    labels = {"year": years[low:high], name: (np.arange(count) + shift) % count + 1}
    if slots is not None:
        labels["time_of_day"] = _durations(slots)
        cells = cells * len(slots) + _slot(clock.wall - days * DAY, slots)

    def nominal() -> np.ndarray:
        numbers = (origin - 1 + np.cumsum(exists)).reshape(exists.shape)[:, columns].ravel()
        midnights = numbers[low * count + shift : high * count + shift] * DAY
        return midnights if slots is None else np.add.outer(midnights, slots)

    return Layout(labels, cells, nominal)


def _weeks(clock: Clock, days: np.ndarray, slots: np.ndarray | None, start: Any) -> Layout:
    wanted = "monday" if start is None else str(start).lower()
    matches = [i for i, name in enumerate(_WEEKDAYS) if wanted in (name, name[:3])]
    if not matches:
        raise ValueError(f"A week's start is a weekday, such as 'sunday', not {start!r}.")
    first = int(days.min())
    first -= (clock.weekday(first) - matches[0]) % 7
    within = np.arange(7) * DAY
    starts = np.arange(first, days.max() + 1, 7) * DAY
    cells = days - first if slots is None else _slot(clock.wall - first * DAY, slots)
    if slots is not None:
        within = np.add.outer(within, slots).ravel()
    labels = {"week": clock.dates(starts), "time_of_week": _durations(within)}
    return Layout(labels, cells, lambda: np.add.outer(starts, within))


def _days(clock: Clock, slots: Any, start: Any) -> Layout:
    shift = _time_of_day(start)
    within = np.sort((slots - shift) % DAY)
    first, last = (clock.wall.min() - shift) // DAY, (clock.wall.max() - shift) // DAY
    starts = np.arange(first, last + 1) * DAY
    cells = _slot(clock.wall - (starts[0] + shift), within)
    labels = {"date": clock.dates(starts), "time_of_day": _durations((within + shift) % DAY)}
    return Layout(labels, cells, lambda: np.add.outer(starts, within + shift))


def _times_of_day(clock: Clock) -> np.ndarray:
    """The record's commonest step, continued round the clock from each offset that it has."""
    gaps = clock.gaps
    step = int(gaps[len(gaps) // 2])
    if 2 * np.count_nonzero(gaps == step) <= len(gaps):
        steps, counts = np.unique(gaps, return_counts=True)
        step = int(steps[counts.argmax()])
    if _phase(clock.instants, step).size == 1:
        step = math.gcd(step, DAY)
    else:
        step = DAY if DAY % step else step  # A timetable, such as 07:00, 14:00 and 21:00.
        _refuse_strays(clock, step)
    phases = _phase(clock.wall, step)
    if DAY // step * len(phases) > max(_SPARSE, 100 * len(gaps)):
        raise ValueError(
            f"{clock.dim!r} has steps of {dt.timedelta(microseconds=step)}, too fine to span days "
            f"with {len(gaps) + 1} times. Resample it to a longer step."
        )
    return np.add.outer(np.arange(0, DAY, step), phases).ravel()


def _phase(times: np.ndarray, step: int) -> np.ndarray:
    """The distinct remainders of the times."""
    changes = np.flatnonzero(np.diff(times) != step)
    return np.unique(np.append(times[changes], times[-1]) % step)


def _refuse_strays(clock: Clock, step: int) -> None:
    """A record may change its step or offset, but jitter would put each time in its own column."""
    times = clock.instants
    regular = np.isin(times + step, times) | np.isin(times - step, times)
    _, phase, counts = np.unique(times % step, return_inverse=True, return_counts=True)
    stray = 2 * np.bincount(phase, regular) < counts
    if len(counts) > 1 and stray.any():
        rarest = np.flatnonzero(stray[phase])
        rarest = rarest[np.argsort(counts[phase[rarest]], kind="stable")]
        raise ValueError(
            f"The times of {clock.dim!r} are not on a regular step: {some(clock.name(rarest))}. "
            f"Round them, as in data[{clock.dim!r}].dt.round('h'), or average them, as in "
            f"data.resample({{{clock.dim!r}: 'h'}}).mean()."
        )


def _slot(times: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Each time's slot, counting on from day to day."""
    step = DAY // len(slots)
    if (np.diff(slots) == step).all() and slots[0] < step:
        return times // step
    days = times // DAY
    return days * len(slots) + np.searchsorted(slots, times - days * DAY)


def _monthly(clock: Clock, days: np.ndarray, firsts: np.ndarray) -> bool:
    """Whether most steps are a month or more, and keep to one part of the month."""
    if 2 * np.count_nonzero(clock.gaps >= 27 * DAY) <= len(clock.gaps):
        return False
    days = days % clock.months.sum()
    within = days - firsts[np.searchsorted(firsts, days, "right") - 1]
    # Files joined from several sources may mark a month by its start, its middle and its end.
    usual = (within == 0) | (abs(within - 14.5) < 2) | (within >= 27)
    return bool(usual.all() or np.mean(abs(within - np.median(within)) <= 3) > 0.5)


def _refuse_crowding(clock: Clock, cells: np.ndarray, unit: str) -> None:
    shared = np.flatnonzero(cells[1:] == cells[:-1])
    if shared.size:
        raise ValueError(
            f"{clock.dim!r} mostly has one time a {unit}, but these share one: "
            f"{some(clock.name(np.union1d(shared, shared + 1)), 6)}. Drop the duplicates, or use "
            f"data.resample({{{clock.dim!r}: {'D' if unit == 'day' else 'MS'!r}}}).mean()."
        )


def _month_and_day(start: Any, clock: Clock) -> tuple[int, int]:
    """Both counted from 0."""
    match = re.fullmatch(r"(\d\d?)-(\d\d?)", "01-01" if start is None else str(start))
    month, day = (int(match[1]) - 1, int(match[2]) - 1) if match else (-1, -1)
    if not (0 <= month < 12 and 0 <= day < clock.months[month]):
        raise ValueError(
            f"A year's start is a month and day of the {clock.calendar} calendar, such as '07-01' "
            f"for 1 July, not {start!r}."
        )
    return month, day


def _time_of_day(start: Any) -> int:
    match = re.fullmatch(r"(\d\d?):([0-5]\d)(:00)?", "00:00" if start is None else str(start))
    if not match or int(match[1]) > 23:
        raise ValueError(f"A day's start is a time, such as '06:00', not {start!r}.")
    return int(match[1]) * HOUR + int(match[2]) * HOUR // 60


def _durations(microseconds: np.ndarray) -> np.ndarray:
    return (microseconds * 1000).view("m8[ns]")
