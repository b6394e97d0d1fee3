"""The one refusal of calls that would take too long."""

import math

from .._engine import is_lazy, is_part, settings
from .frame import Frame

#: A call in memory may take this many times as long as one problem.
_CALL = 6
_SETTING = "To allow more, raise the setting xdepth.time_limit."
_CHUNK = "To run it all the same, or on a cluster, pass data.chunk() in place of the data."


def refusal(what: str, frame: Frame | None, time: float, remedy: str, again: float = 1) -> str:
    """Why a call is out of reach, or "" if it is not.

    One problem takes ``time`` nanoseconds of one core, ``again`` times over. The repeats and the
    problems count only in memory, since a graph can go to a cluster or be computed in parts.
    """
    limit, total = settings.time_limit() * 1e9, time
    if frame and not (is_part(frame.data.array) or is_lazy(frame.sample_field.array)):
        total *= again * math.prod(frame.source.sizes[name] for name in frame.batch)
    if time <= limit and total <= _CALL * limit:
        return ""
    return (
        f"{what} is out of reach: it could take {_duration(max(time, total))} of one core. "
        f"{remedy} {_SETTING if time > limit else _CHUNK}"
    )


def afford(what: str, frame: Frame | None, time: float, remedy: str, again: float = 1) -> None:
    """Raise the ``refusal``, if there is one."""
    if message := refusal(what, frame, time, remedy, again):
        raise ValueError(message)


def _duration(time: float) -> str:
    for unit, size, most in ("seconds", 1e9, 120), ("minutes", 6e10, 120), ("hours", 3.6e12, 2e4):
        if time < most * size:
            return f"{time / size:,.0f} {unit}"
    return "years"
