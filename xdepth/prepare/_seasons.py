"""The columns of a year, for records with at most one time a day."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np

from .._frame.align import some
from ._clock import DAY, Clock
from ._steps import commonest, quiet_phase, sustained

#: 29 February, in days since New Year.
_LEAP_DAY = 59


class Columns(NamedTuple):
    """A year's columns from January on, the one that it starts with, and each time's cell.

    ``days`` holds each column's place in the longest year, from 0. Cells count on through the
    years of the almanac.
    """

    name: str
    labels: np.ndarray
    days: np.ndarray
    first: int
    cells: np.ndarray


class Seasons:
    """Places the clock's times in years that begin on this month and day, both from 0."""

    def __init__(self, clock: Clock, days: np.ndarray, month: int, day: int) -> None:
        self.clock, self.days, self.month, self.day = clock, days, month, day
        self.years, self.origin, self.exists = clock.almanac()
        self.width = self.exists.shape[1]
        self.firsts = np.cumsum(clock.months) - clock.months
        self.start = int(self.firsts[month]) + day
        #: Each time's cell among the days of the almanac.
        self.dates = np.flatnonzero(self.exists)[days - self.origin]

    @cached_property
    def numbers(self) -> np.ndarray:
        """The number of each day of the almanac; for one that does not exist, of the day before."""
        return (self.origin - 1 + np.cumsum(self.exists)).reshape(self.exists.shape)

    @cached_property
    def begins(self) -> np.ndarray:
        """The number of the day on which each year begins."""
        return self.numbers[:, self.start] + ~self.exists[:, self.start]

    def daily(self) -> Columns:
        """A column for each date."""
        return self._by_day(np.arange(self.width), self.dates)

    def columns(self) -> Columns:
        """The columns that the record's cadence calls for."""
        gaps = self.days[self.clock.after] - self.days[self.clock.before]
        longer = gaps > 1
        if np.count_nonzero(longer) < min(len(gaps), 4) or not len(gaps):
            return self.daily()
        if longer.mean() < 0.5 and np.count_nonzero(np.diff(np.flatnonzero(longer)[::4]) == 4) < 2:
            # Days with scattered gaps, and no stretch on a longer step.
            return self.daily()
        step = commonest(gaps)
        if step > 1:
            if found := self._monthly(gaps):
                return found
            if len(gaps) >= 4 and (found := self._longer_than_days(gaps, step)):
                return found
        return self._scattered(gaps, step)

    def _by_day(self, days: np.ndarray, cells: np.ndarray) -> Columns:
        return Columns("day", days + 1, days, int(np.searchsorted(days, self.start)), cells)

    def _months(self) -> tuple[np.ndarray, np.ndarray]:
        """Each time's month, counting on through the years, and its day in that month."""
        years, days = np.divmod(self.dates, self.width)
        months = np.searchsorted(self.firsts, days, "right") - 1
        return years * 12 + months, days - self.firsts[months]

    def _monthly(self, gaps: np.ndarray) -> Columns | None:
        """Months, or every second, third, fourth or sixth."""
        clock = self.clock
        if 2 * np.count_nonzero(gaps >= 24) <= len(gaps):
            return None
        months, within = self._months()
        steps = months[clock.after] - months[clock.before]
        if (steps >= 12).all():
            raise ValueError(
                f"{clock.dim!r} has one time a year, so a year has no curve. The series itself may "
                f"be the curve: pass dim={clock.dim!r} to a depth, without folding."
            )
        if len(gaps) >= 6 and self.width > 360 and not (gaps % gaps.min()).any():
            return None  # So many days, such as 28, whatever the month.
        # Files joined from several sources may mark a month by its start, its middle and its end.
        usual = (within == 0) | (abs(within - 14.5) < 2) | (within >= 27)
        fixed = usual.all() or np.mean(abs(within - np.median(within)) <= 3) > 0.5
        visits = len(steps) >= 6 and np.mean(steps == commonest(steps)) > 0.7
        if not (fixed or (visits and steps.all())):
            return None
        if not steps.all() and (abs(within - 15) >= 12).all():  # The first, give or take.
            months = months + (within > 15)
            steps = months[clock.after] - months[clock.before]
        if not steps.all():
            if np.mean(gaps >= 27) <= 0.5 or np.mean(steps == 0) > 0.05 + 1 / len(steps):
                return None
            refuse_crowding(clock, months, "a month", "MS")
        if self.day:
            raise ValueError(
                "Monthly data needs a start on a month's first day, not "
                f"'{self.month + 1:02}-{self.day + 1:02}'."
            )
        step = math.gcd(12, *np.unique(steps).tolist()) if len(steps) >= 3 else 1
        kept = np.arange(commonest(months % step), 12, step)
        first = int(np.searchsorted(kept, self.month))
        return Columns("month", kept + 1, self.firsts[kept], first, months // step)

    def _longer_than_days(self, gaps: np.ndarray, step: int) -> Columns | None:
        """Composites, parts of months, or a step that runs on through the years."""
        lasting = np.unique(gaps[sustained(gaps, 8)]).tolist()
        finest = min([step, *lasting])
        if finest == 1:
            return None
        steps = [step] * bool(np.mean(gaps % step == 0) > 0.8) + [finest] * bool(lasting)
        steps = list(dict.fromkeys([*steps, int(np.gcd.reduce(gaps))]))
        steps = [guess for guess in steps if guess > 1]
        for guess in steps:
            if np.mean(gaps % guess == 0) > 0.8 and (found := self._restarting(guess)):
                return found
        if (gaps % finest).any() and (found := self._parts_of_months(np.quantile(gaps, 0.1))):
            return found
        for length, wall in self._running(gaps, steps):
            if found := self._counted(length, wall):
                return found
        return None

    def _restarting(self, step: int) -> Columns | None:
        """The same days in each year, numbered with the leap day or without."""
        if step % 7 == 0 and not (np.diff(self.days) % step).any():
            return None  # Weeks that run on.
        years, dates = np.divmod(self.dates, self.width)
        ways = [self.days - self.numbers[years, 0]]
        ways += [dates - (dates >= _LEAP_DAY)] * (self.width == 366)
        for days in ways:
            if np.ptp(days % step):
                continue
            # A year's odd last days have a column, unless the record stops just before them.
            count, whole = int(days.max()) // step + 1, min(self.width, 365) // step
            count = count if count >= whole else -(-min(self.width, 365) // step)
            cells = years * count + days // step
            if not self.clock.sharing(cells).size:
                firsts = np.arange(count) * step
                start = np.count_nonzero(self.exists[:, : self.start].mean(axis=0) > 0.9)
                first = int(np.searchsorted(firsts + days[0] % step, start))
                return Columns("day", firsts + 1, firsts, first, cells)
        return None

    def _parts_of_months(self, step: float) -> Columns | None:
        """Half-months, dekads and the like, each stamped on about the same day of every month."""
        months, within = self._months()
        distinct = np.unique(within)
        lows = distinct[np.diff(distinct, prepend=-9) > 2]
        parts = np.searchsorted(lows, within, "right") - 1
        cells = months * len(lows) + parts
        if (
            len(lows) < 2
            or abs(len(lows) * step - 30.5) > 5
            or (within - lows[parts]).max() > 3
            or self.clock.sharing(cells).size
        ):
            return None
        usual = [commonest(within[parts == part]) for part in range(len(lows))]
        days = self.firsts[:, None] + np.minimum(usual, self.clock.months[:, None] - 1)
        return self._by_day(days.ravel(), cells)

    def _running(self, gaps: np.ndarray, steps: list[int]) -> Iterator[tuple[int, np.ndarray]]:
        """Steps to try, each with the times as they are and then without their jitter."""
        clock, midnights = self.clock, self.days * DAY
        tries = [(step * DAY, midnights) for step in steps]
        usual = np.quantile(gaps, 0.5, method="lower")
        near = abs(gaps - usual) <= 0.45 * usual
        if near.mean() > 0.6:
            mean = float(np.mean((clock.wall[clock.after] - clock.wall[clock.before])[near]))
            whole = round(mean / DAY) * DAY
            tries += [(whole, midnights)] * (abs(whole - mean) < 0.05 * mean)
            tries += [(round(2 * mean / DAY) * DAY // 2, midnights), (round(mean), clock.wall)]
        for step, times in tries:
            if step >= 1.5 * DAY:
                yield step, times
                quiet, room = quiet_phase(times, step)
                if room > max(DAY, step // 8):
                    yield step, times - (times - quiet) % step + step // 2
        if any(step == 7 * DAY for step, _ in tries):  # Once in each week, on any day.
            for weekday in range(7):
                yield 7 * DAY, midnights - (self.days - weekday) % 7 * DAY + 3 * DAY

    def _counted(self, step: int, wall: np.ndarray) -> Columns | None:
        """Each time in the step that it lies in, counting from the start of its year."""
        years = np.searchsorted(self.begins * DAY, wall, "right") - 1
        within = (wall - self.begins[years] * DAY) // step
        count = max((self.width - 1) * DAY // step * (step % DAY == 0), int(within.max())) + 1
        count = max(count, (self.width - 1) * DAY // step)
        days = np.arange(count) * step // DAY
        columns = self._by_day(days, years * count + within)
        if self.clock.sharing(columns.cells).size:
            return None
        return columns._replace(cells=columns.cells + columns.first)

    def _scattered(self, gaps: np.ndarray, step: int) -> Columns:
        """Dates, with stretches on a longer step, such as weekly years, brought into line."""
        clock, cells = self.clock, self.dates
        lasting = sustained(gaps, 8) & (gaps > 1) & (gaps <= 27)
        if 1 in gaps[sustained(gaps, 8)]:
            if isinstance(clock.before, slice) and gaps[lasting].sum() > self.width:
                cells = self._aligned(np.where(lasting, gaps, 0))
            return self._by_day(np.arange(self.width), cells)
        if step > 1 and len(gaps) >= 20 and np.mean(gaps == step) > 0.8:
            close = np.flatnonzero(gaps < step)
            if close.size:
                _refuse(clock, close, f"every {step} days", "come sooner", f"{step}D")
        company = np.bincount(cells % self.width)[cells % self.width] > 1
        if len(cells) >= 20 and np.ptp(cells) > 2 * self.width and company.mean() < 0.5:
            raise ValueError(
                f"The times of {clock.dim!r} have no regular step, and most fall on a date that no "
                "other year has, so the years would not meet. Average them, as in "
                f"data.resample({{{clock.dim!r}: 'MS'}}).mean()."
            )
        return self.daily()

    def _aligned(self, lasting: np.ndarray) -> np.ndarray:
        """The cells, with each time amid ``lasting`` gaps moved to the first day of its step."""
        steps = np.maximum(np.append(lasting, 0), np.append(0, lasting))
        at = np.flatnonzero(steps)
        years = np.searchsorted(self.begins, self.days[at], "right") - 1
        within = (self.days[at] - self.begins[years]) // steps[at] * steps[at]
        cells = self.dates.copy()
        cells[at] = years * self.width + self.start + within
        # Beside a daily stretch, the place may be taken.
        while (clash := np.flatnonzero(np.diff(cells) <= 0)).size:
            cells[clash], cells[clash + 1] = self.dates[clash], self.dates[clash + 1]
        return cells


def refuse_crowding(clock: Clock, cells: np.ndarray, every: str, rule: str) -> None:
    """Stop if a series has two times in one cell."""
    if (pairs := clock.sharing(cells)).size:
        _refuse(clock, pairs, every, "share one", rule)


def _refuse(clock: Clock, pairs: np.ndarray, every: str, fault: str, rule: str) -> NoReturn:
    order = np.arange(len(clock.stamps))
    times = np.union1d(order[clock.before][pairs], order[clock.after][pairs])
    raise ValueError(
        f"{clock.dim!r} mostly has one time {every}, but these {fault}: "
        f"{some(clock.name(times), 6)}. Drop the extra ones, or use "
        f"data.resample({{{clock.dim!r}: {rule!r}}}).mean()."
    )
