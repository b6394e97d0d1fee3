"""The settings that users make through ``dask.config``."""

from contextvars import ContextVar

import dask.config
import numba
from dask.system import CPU_COUNT
from dask.utils import parse_bytes, parse_timedelta

#: While eager code runs on one block of a chunked call, the time limit under which that was made.
block: ContextVar[float | None] = ContextVar("block", default=None)
#: While a call is only outlined, the sizes of its sweeps' tiles.
outline: ContextVar[list[int] | None] = ContextVar("outline", default=None)


def threads() -> int:
    """``xdepth.threads``: threads for one eager call. By default every core."""
    count = dask.config.get("xdepth.threads", None)
    if count is None:
        return min(CPU_COUNT, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    if not isinstance(count, int) or count < 1:
        raise ValueError(f"The setting xdepth.threads must be a positive integer, not {count!r}.")
    return count


def memory() -> int:
    """``xdepth.memory``: the most bytes of chunked input that a graph holds at once."""
    setting = dask.config.get("xdepth.memory", "400 MB")
    budget = parse_bytes(setting)
    if budget < 1:
        raise ValueError(f"The setting xdepth.memory must be a size like '2 GB', not {setting!r}.")
    return budget


def time_limit() -> float:
    """``xdepth.time_limit``: the seconds of one core past which a problem is refused."""
    setting = block.get() or dask.config.get("xdepth.time_limit", 1200)
    limit = parse_timedelta(setting)
    if not limit > 0:
        raise ValueError(
            f"The setting xdepth.time_limit is a time like '2 hours', not {setting!r}."
        )
    return limit
