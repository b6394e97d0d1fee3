"""Which cell of the folded array each timestamp belongs in."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._clock import DAY, HOUR, Clock
from ._daylight import refuse_duplicates, settle_midnights
from ._hours import SPARSE, times_of_day
from ._reports import follow_reports
from ._seasons import Seasons, refuse_crowding
from ._steps import sustained

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class FoldingPlan(NamedTuple):
    """The new dimensions with their labels, and each time's cell in their flattened product.

    ``nominal()`` gives the clock's reading at every cell, whether the record has it or not.
    ``cycle`` is the length of the period in the units of the columns' labels.
    """

    labels: dict[str, np.ndarray]
    cells: np.ndarray
    nominal: Callable[[], np.ndarray]
    cycle: int = 24

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(labels) for labels in self.labels.values())


def plan_folding(
    clock: Clock, period: str, start: Any, values: Sequence[np.ndarray]
) -> FoldingPlan:
    """Place the times, or explain why they cannot be. ``values`` have time as their last axis."""
    if period not in ("year", "week", "day"):
        raise ValueError(f"period={period!r} is unknown. Use 'year', 'week' or 'day'.")
    if not clock.gaps.all():
        refuse_duplicates(clock)
    settle_midnights(clock)
    if values:
        follow_reports(clock, values)
    wall, slots, shift = clock.wall, None, _time_of_day(start) if period == "day" else 0
    days = wall // DAY
    sharing = np.count_nonzero(days[clock.before] == days[clock.after])
    if 10 * sharing > len(clock.gaps) + 1 or (sharing and _deliberate(clock.gaps)):
        slots, wall = times_of_day(clock, shift)
        days = days if wall is clock.wall else wall // DAY
        slots = slots if len(slots) > 1 else None
    elif sharing:
        refuse_crowding(clock, days, "a day", "D")
    if period == "year":
        plan = _years(clock, wall, days, slots, start)
    elif period == "week":
        plan = _weeks(clock, wall, days, slots, start)
    elif slots is not None:
        plan = _days(clock, wall, slots, shift)
    else:
        raise ValueError(
            f"period='day' needs several times a day, but {clock.dim!r} has daily or longer steps. "
            "Use period='year' or 'week'."
        )
    if math.prod(plan.shape) > max(SPARSE, 100 * len(days)):
        first, last = clock.name(np.array([0, -1]))
        raise ValueError(
            f"The {len(days)} times of {clock.dim!r} run from {first} to {last}, "
            f"so the result, of shape {plan.shape}, would be almost empty. Drop stray dates, "
            "resample to a longer step, or choose a shorter period."
        )
    return plan


def _deliberate(gaps: np.ndarray) -> bool:
    """Whether the few times that share a day are jitter about midnight or a finer stretch."""
    return bool(gaps.min() > DAY // 2 or (gaps[sustained(gaps, 8)] < DAY).any())


def _years(
    clock: Clock, wall: np.ndarray, days: np.ndarray, slots: np.ndarray | None, start: Any
) -> FoldingPlan:
    seasons = Seasons(clock, days, *_month_and_day(start, clock))
    name, columns, places, shift, cells = seasons.columns() if slots is None else seasons.daily()
    count = len(columns)
    low, high = (cells.min() - shift) // count, (cells.max() - shift) // count + 1
    cells -= low * count + shift
    labels = {"year": seasons.years[low:high], name: np.roll(columns, -shift)}
    if slots is not None:
        labels["time_of_day"] = _durations(slots)
        cells = cells * len(slots) + _slot(wall - days * DAY, slots)

    def nominal() -> np.ndarray:
        numbers = seasons.numbers[:, places].ravel()
        midnights = numbers[low * count + shift : high * count + shift] * DAY
        return midnights if slots is None else np.add.outer(midnights, slots)

    return FoldingPlan(labels, cells, nominal, 12 if name == "month" else seasons.width)


def _weeks(
    clock: Clock, wall: np.ndarray, days: np.ndarray, slots: np.ndarray | None, start: Any
) -> FoldingPlan:
    wanted = "monday" if start is None else str(start).lower()
    matches = [i for i, name in enumerate(_WEEKDAYS) if wanted in (name, name[:3])]
    if not matches:
        raise ValueError(f"A week's start is a weekday, such as 'sunday', not {start!r}.")
    first = int(days.min())
    first -= (clock.weekday(first) - matches[0]) % 7
    within = np.arange(7) * DAY
    starts = np.arange(first, days.max() + 1, 7) * DAY
    cells = days - first
    if slots is not None:
        cells, within = _slot(wall - first * DAY, slots), np.add.outer(within, slots).ravel()
    elif len(clock.gaps) >= 4:
        if not clock.sharing(cells // 7).size:
            raise ValueError(
                f"{clock.dim!r} has at most one time a week, so a week has no curve. Use "
                "period='year'."
            )
        step = np.gcd.reduce(days[clock.after] - days[clock.before])
        within = within[::step]
        cells = cells // 7 * len(within) + cells % 7 // step
    labels = {"week": clock.dates(starts), "time_of_week": _durations(within)}
    return FoldingPlan(labels, cells, lambda: np.add.outer(starts, within))


def _days(clock: Clock, wall: np.ndarray, slots: np.ndarray, shift: int) -> FoldingPlan:
    within = np.sort((slots - shift) % DAY)
    first, last = (wall.min() - shift) // DAY, (wall.max() - shift) // DAY
    starts = np.arange(first, last + 1) * DAY
    cells = _slot(wall - (starts[0] + shift), within)
    labels = {"date": clock.dates(starts), "time_of_day": _durations((within + shift) % DAY)}
    return FoldingPlan(labels, cells, lambda: np.add.outer(starts, within + shift))


def _slot(times: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """Each time's slot, counting on from day to day."""
    step = DAY // len(slots)
    if (np.diff(slots, append=slots[0] + DAY) == step).all():
        return times // step
    days = times // DAY
    return days * len(slots) + np.searchsorted(slots, times - days * DAY)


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
