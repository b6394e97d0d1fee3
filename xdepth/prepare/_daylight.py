"""Naive times that show the traces of summer time."""

from typing import NoReturn

import numpy as np

from .._frame.align import some
from ._clock import DAY, HOUR, Clock


def refuse_duplicates(clock: Clock) -> NoReturn:
    """Name the duplicate times, and the remedy that loses no value."""
    twice = np.flatnonzero(clock.gaps == 0)
    times, first = np.unique(clock.instants[twice], return_index=True)
    found = f"{clock.dim!r} has duplicate times: {some(clock.name(twice[first]))}."
    apart = np.diff(times)
    # Clocks go back by an hour, at night, once a year.
    if (
        not (clock.cftime or clock.kind)
        and len(times) == len(twice)
        and ((times + HOUR) % DAY <= 5 * HOUR).all()
        and ((apart < HOUR) | (apart > 300 * DAY)).all()
        and np.median(clock.gaps) <= HOUR
    ):
        raise ValueError(
            f"{found} They look like local times at a clock change, so both values are real. Give "
            "them their zone, as with pandas' index.tz_localize('Europe/Berlin', "
            "ambiguous=~index.duplicated()), after you subtract one step from times that mark its "
            "end. Or use times in UTC, and pass tz=."
        )
    raise ValueError(f"{found} Use drop_duplicates({clock.dim!r}), or average them.")


def settle_midnights(clock: Clock) -> None:
    """Europe's midnights, in UTC, lie in the day before: move them if that is safe, or stop."""
    wall = clock.wall
    if clock.zone is not None or clock.cftime or (wall[0] + 3 * HOUR) % DAY > 3 * HOUR:
        return
    if not len(clock.gaps) or not (clock.gaps % DAY).any() or clock.gaps.min() < DAY - HOUR:
        return
    early = -wall % DAY
    seasonal = np.count_nonzero(np.diff(early)) <= 2 * np.ptp(wall) / (365 * DAY) + 2
    if not seasonal or np.ptp(early) != HOUR or (early % HOUR).any() or early.max() > 3 * HOUR:
        return
    if early.min() > 0:
        hours = 24 - early.max() // HOUR
        raise ValueError(
            f"The times of {clock.dim!r} change between {hours}:00 and {hours + 1}:00 with the "
            "season, as local midnights do in UTC, so each would count for the day before. Pass "
            "their zone, such as tz='Europe/Berlin', or tz='UTC' to take the dates as they are."
        )
    clock.wall = wall + early
