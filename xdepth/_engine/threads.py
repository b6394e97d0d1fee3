"""One pool of threads for all eager work."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import dask.config
import numba
from dask.system import CPU_COUNT

T = TypeVar("T")
R = TypeVar("R")

_local = threading.local()


def thread_count() -> int:
    """Threads for one eager call: the ``xdepth.threads`` setting, else every core."""
    if getattr(_local, "serial", False):
        return 1
    count = dask.config.get("xdepth.threads", None)
    if count is None:
        return min(CPU_COUNT, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    if not isinstance(count, int) or count < 1:
        raise ValueError(f"The setting xdepth.threads must be a positive integer, not {count!r}.")
    return count


@contextmanager
def serial() -> Iterator[None]:
    """Keep the work in this thread, because something else already occupies the cores."""
    before = getattr(_local, "serial", False)
    _local.serial = True
    try:
        yield
    finally:
        _local.serial = before


def run(job: Callable[[T], R], items: Sequence[T], commit: Callable[[T, R], None]) -> None:
    """Do the jobs in parallel and commit their results one at a time, in order.

    The fixed order makes floating-point sums independent of the number of threads.
    """
    queue = iter(enumerate(items))
    finished: dict[int, R] = {}
    lock = threading.Lock()
    turn, stopped = 0, False

    def work() -> None:
        nonlocal turn, stopped
        try:
            with serial():
                for index, item in queue:
                    if stopped:
                        return
                    finished[index] = job(item)
                    with lock:
                        while turn in finished:
                            commit(items[turn], finished.pop(turn))
                            turn += 1
        except BaseException:
            stopped = True
            raise

    others = [_pool().submit(work) for _ in range(min(thread_count(), len(items)) - 1)]
    work()
    for other in others:
        if not other.cancel():
            other.result()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CPU_COUNT, thread_name_prefix="xdepth")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
