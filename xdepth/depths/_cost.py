"""What a whole call may cost, as opposed to one of its problems."""

import math

from .._engine.fields import is_lazy
from .._frame import Frame

#: The most nanoseconds of one core that a call may take: two hours.
CALL = 7.2e12
#: The way past a limit that only the number of problems or of curves has broken.
CHUNK = "To run it all the same, or on a cluster, pass data.chunk() in place of the data."


def in_memory(frame: Frame) -> bool:
    """Whether the call computes at once. A graph can go to a cluster, or be computed in parts."""
    return not (is_lazy(frame.data.array) or is_lazy(frame.sample_field.array))


def problems(frame: Frame) -> int:
    """How many problems count towards a limit: all of them in memory, and one of a graph."""
    return math.prod(frame.source.sizes[name] for name in frame.batch) if in_memory(frame) else 1


def duration(time: float) -> str:
    """Nanoseconds in words."""
    hours = time / 3.6e12
    if hours < 2:
        return f"{60 * hours:.0f} minutes"
    return f"{hours:,.0f} hours" if hours < 2e4 else "years"


def within(frame: Frame, work: float, limit: float) -> bool:
    """Whether one problem's ``work`` is within its limit, and the call's within four times it."""
    return work <= limit and work * problems(frame) <= 4 * limit


def afford(name: str, frame: Frame, work: float, limit: float, remedy: str) -> None:
    """Refuse a call that would take hours. ``work`` and ``limit`` are steps of one problem."""
    if work > limit:
        raise ValueError(
            f"{name} needs about {work:.0e} steps for these curves, and the limit is {limit:.0e}. "
            f"{remedy}"
        )
    if not within(frame, work, limit):
        raise ValueError(
            f"{name} is out of reach for {problems(frame):,} such problems. {remedy} {CHUNK}"
        )
