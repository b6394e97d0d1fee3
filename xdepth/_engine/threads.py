"""One pool of threads for all eager work."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

from dask.callbacks import Callback
from dask.system import CPU_COUNT
from threadpoolctl import ThreadpoolController

from .._compile.interrupt import Abandoned, abandoned, checkpoint
from . import progress, settings

T = TypeVar("T")
R = TypeVar("R")

_local = threading.local()
_limiting = threading.Lock()
#: What dask is computing for the main thread.
_scheduled: list["_Work"] = []


@contextmanager
def serial() -> Iterator[None]:
    """Keep the work in this thread, because something else already occupies the cores."""
    before = getattr(_local, "serial", False)
    _local.serial = True
    # Only recent versions of dask hand the scheduler's context on to its threads.
    own, main = abandoned.get(), _scheduled[-1:]
    token = abandoned.set(main[0] if main and not isinstance(own, _Work) else own)
    try:
        yield
    finally:
        abandoned.reset(token)
        _local.serial = before


def run(job: Callable[[T], R], items: Sequence[T], commit: Callable[[T, R], None]) -> None:
    """Do the jobs in parallel and commit their results one at a time, in order.

    The fixed order makes floating-point sums independent of the number of threads. An error or
    Ctrl-C in one thread stops the others at their next ``checkpoint``.
    """
    queue = iter(enumerate(items))
    finished: dict[int, R] = {}
    lock = threading.Lock()
    turn, shared, outermost = 0, _Work(), not getattr(_local, "serial", False)

    def work() -> None:
        nonlocal turn
        token = abandoned.set(shared)
        try:
            with serial():
                for index, item in queue:
                    checkpoint()
                    finished[index] = job(item)
                    with lock:
                        while turn in finished:
                            commit(items[turn], finished.pop(turn))
                            turn += 1
                    if outermost:
                        progress.report(shared, turn, len(items))
        except BaseException as error:
            shared.errors.append(error)
        finally:
            abandoned.reset(token)

    count = min(settings.threads(), len(items)) if outermost else 1
    with one_blas_thread() if outermost and len(items) > 1 else nullcontext():
        try:
            others = [_pool().submit(work) for _ in range(count - 1)]
            work()
            for other in others:
                if not other.cancel() and not shared.errors:
                    other.result()
        except BaseException as error:
            shared.errors.append(error)
    if shared.errors:
        # The first is the cause of the others, but Ctrl-C must never be lost.
        raise max(shared.errors, key=lambda error: isinstance(error, KeyboardInterrupt))


class _Work:
    """Work that threads share. Called, it says whether it, or what it is part of, has failed."""

    def __init__(self) -> None:
        self.outer = abandoned.get()
        self.errors: list[BaseException] = []

    def __call__(self) -> bool:
        return bool(self.errors) or self.outer()


def stop_with_dask() -> None:
    """Have running tasks stop when Ctrl-C ends a computation on dask's local threads."""
    Callback(start=_start, finish=_finish).register()


def _start(graph: Any) -> None:
    if threading.current_thread() is threading.main_thread():
        _scheduled.append(work := _Work())
        abandoned.set(work)


def _finish(graph: Any, state: Any, failed: bool) -> None:
    if threading.current_thread() is threading.main_thread():
        work = _scheduled.pop()
        abandoned.set(work.outer)
        if failed and isinstance(sys.exception(), KeyboardInterrupt):
            work.errors.append(Abandoned())


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For work that fills the cores itself, where BLAS's threads would spin waiting for one.

    The limit is the process's, and threadpoolctl lets only the thread that set it restore it.
    """
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _limiting.release()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CPU_COUNT, thread_name_prefix="xdepth")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
