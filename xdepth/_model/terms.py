"""What the calendar may explain: the columns of a regression, and windows for local means."""

from typing import NamedTuple

import numpy as np

from .dates import YEAR, Dates
from .smoothers import Window

#: The kinds of context. What a problem uses is a row of booleans in this order.
KINDS = ("time of day", "weekday", "season", "drift")
HOUR, WEEKDAY, SEASON, DRIFT = range(4)


class Term(NamedTuple):
    """Columns that are used or dropped together: harmonics, or a power of time."""

    kind: int
    orders: tuple[int, ...]

    @property
    def width(self) -> int:
        return {WEEKDAY: 7, DRIFT: 1}.get(self.kind, 2 * len(self.orders))


class Terms(NamedTuple):
    """The candidates that a sample's dates allow, the plainest first."""

    terms: tuple[Term, ...] = ()
    windows: tuple[Window, ...] = ()
    #: When a day begins. Daily labels may wander about midnight, as local midnights do in UTC.
    dawn: float = 0.0
    #: The usual days from one curve to the next.
    step: float = 0.0

    @classmethod
    def of(cls, dates: Dates) -> "Terms":
        days = np.unique(dates.days[dates.days == dates.days])
        if len(days) < 3:
            return cls()
        step, span = np.median(np.diff(days)), days[-1] - days[0]
        civil = dates.civil[dates.civil == dates.civil]
        hourly = len(civil) > 0 and step < 0.9 and span > 3
        dawn = 0.0
        if len(civil) and step >= 0.9:
            usual = np.angle(np.exp(2j * np.pi * (civil % 1)).mean()) / (2 * np.pi)
            dawn = round(usual, 3) - 0.5
        weekly = step < 6 and span >= 13 and len(np.unique((civil - dawn) // 1 % 7)) > 1
        seasonal = step < 0.6 * YEAR and span + step > 0.95 * YEAR
        candidates = {
            Term(HOUR, (1, 2)): hourly,
            Term(WEEKDAY, ()): weekly,
            Term(SEASON, (1,)): seasonal,
            Term(DRIFT, (1,)): True,
            Term(HOUR, (3, 4, 5, 6)): hourly and step < 0.2,
            Term(SEASON, (2, 3)): seasonal and step < 100,
            Term(DRIFT, (2,)): True,
            Term(SEASON, (4, 5, 6)): seasonal and step < 35,
            Term(DRIFT, (3,)): True,
        }
        spacing = 14 if step < 3 else 56 if step < 20 else YEAR if step < 150 else 12 * YEAR
        windows = {Window(spacing, False): True, Window(3 * spacing, True): weekly}
        return cls(
            tuple(term for term, allowed in candidates.items() if allowed),
            tuple(w for w, allowed in windows.items() if allowed and span >= 4 * w.spacing),
            dawn,
            step,
        )

    @property
    def owners(self) -> np.ndarray:
        """The term of each column, from 1. The constant comes first, and is term 0."""
        return np.repeat(np.arange(len(self.terms) + 1), [1, *(t.width for t in self.terms)])

    @property
    def penalty(self) -> np.ndarray:
        """A slight ridge for each column, so that what no curve informs stays near 0."""
        return np.where(self.owners == 0, 1e-9, 0.02)

    def allowed(self, period: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which terms, after the constant, and which windows each problem is long enough for."""
        span = np.diff(period)
        seasonal = (span + self.step > 0.95 * YEAR) & any(t.kind == SEASON for t in self.terms)
        seasons = np.array([t.kind == SEASON for t in self.terms], bool)
        # Within two years, a bending drift cannot be told from the season.
        bends = np.array([t.kind == DRIFT and t.orders != (1,) for t in self.terms], bool)
        barred = np.where(seasonal, bends & (span < 1.9 * YEAR), seasons)
        return ~barred, span >= 4 * np.array([window.spacing for window in self.windows])

    def weekday(self, dates: Dates) -> np.ndarray:
        return (dates.civil - self.dawn) // 1 % 7

    def design(self, dates: Dates, period: np.ndarray) -> np.ndarray:
        """The columns (problem, curve, column). Drift stops at the ends of each ``period``."""
        first, last = period.T[..., None]
        time = (2 * (dates.days - first) / (last - first) - 1).clip(-1, 1)
        design = np.ones((*time.shape, len(self.owners)))
        start = 1
        for term in self.terms:
            out = design[..., start : start + term.width]
            start += term.width
            if term.kind == WEEKDAY:
                out[:] = self.weekday(dates)[:, None] == np.arange(7)
            elif term.kind == DRIFT:
                out[..., 0] = 2 * np.polynomial.Legendre.basis(term.orders[0])(time)
            else:
                turns = dates.civil % 1 if term.kind == HOUR else dates.days / YEAR % 1
                waves = np.exp(2j * np.pi * turns)[:, None] ** np.array(term.orders)
                out[:] = waves.view(float)
        design[design != design] = 0
        return design
