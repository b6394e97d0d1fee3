"""A progress bar for calls in memory that last, where somebody is watching."""

import sys
import threading
import time
from contextvars import ContextVar
from typing import Any

import dask.config

#: Seconds before a bar appears.
DELAY = 2.0

_current: ContextVar["Progress | None"] = ContextVar("progress", default=None)


class Progress:
    """The context of a public call. Its bar follows each pass over the data in turn."""

    def __init__(self, name: str) -> None:
        self.name, self.start, self.passes = name, time.monotonic(), 0
        self.bar: Any = None

    def __enter__(self) -> None:
        self.token = _current.set(_current.get() or self)

    def __exit__(self, *error: Any) -> None:
        _current.reset(self.token)
        if self.bar is not None:
            self.bar.close()

    def show(self, work: object, done: int, total: int) -> None:
        if self.bar is None:
            if time.monotonic() - self.start < DELAY or not _watched():
                return
            from tqdm import tqdm

            layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            self.bar, self.work = tqdm(leave=False, bar_format=layout, desc=self.name), object()
        if work is not self.work:
            self.work, self.passes = work, self.passes + 1
            self.bar.set_description_str(f"{self.name}, pass {self.passes}", refresh=False)
            self.bar.initial = done  # The time left is reckoned from here.
            self.bar.reset(total)
        self.bar.update(done - self.bar.n)


def report(work: object, done: int, total: int) -> None:
    """Say how far a pass has come."""
    if (progress := _current.get()) and threading.current_thread() is threading.main_thread():
        progress.show(work, done, total)


def _watched() -> bool:
    """``xdepth.progress``, in a terminal or a notebook."""
    stream = sys.stderr
    notebook = type(stream).__module__.startswith("ipykernel")
    return dask.config.get("xdepth.progress", True) and (
        notebook or bool(stream and stream.isatty())
    )
