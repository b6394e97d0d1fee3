"""Temporary files that last as long as the tasks that use them."""

import errno
import multiprocessing
import os
import shutil
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

import dask.config
from dask.callbacks import Callback
from dask.utils import format_bytes

from . import workers

#: The files that this process removes, by path.
_OWNED: "weakref.WeakValueDictionary[str, File]" = weakref.WeakValueDictionary()
#: The file that each thread appends to for each store: one of this process's own, or another's.
_OWN: "weakref.WeakValueDictionary[Any, File]" = weakref.WeakValueDictionary()
_OTHERS: dict[Any, "File"] = {}
_lock = threading.Lock()
#: Set once the local computation that a task belongs to has failed.
_failed: ContextVar[threading.Event | None] = ContextVar("failed", default=None)
_ELSEWHERE = (
    "This result was planned for one machine, but the cluster's workers share no disk. "
    "Rebuild it: call the xdepth function again under this scheduler."
)


class File:
    """A path. In the process ``owner``, the file goes when the last reference to this does."""

    def __init__(self, path: str, owner: int | None) -> None:
        self.path, self.owner = path, owner
        if owner == os.getpid():
            weakref.finalize(self, remove, path)
            _OWNED[path] = self

    def __reduce__(self) -> Any:
        return _known, (self.path, self.owner)


class Extent(NamedTuple):
    """Where a chunk starts."""

    file: File
    offset: int


class Request(NamedTuple):
    """Room for ``size`` bytes, for as long as tasks wait for the one called ``key``.

    No task makes the files: writers would wait for it, with their chunks in memory.
    """

    key: Any
    size: int
    folder: str | None
    planner: int

    def write(self, pieces: Iterable[memoryview]) -> Extent:
        """Append to a file of this thread's own: threads that shared one would take turns."""
        writer = self.key, threading.get_ident()
        with _lock:
            if (failed := _failed.get()) and failed.is_set():  # Its chunk was still being read.
                raise RuntimeError("The computation has failed.")
            file = _OWN.get(writer) or _OTHERS.get(writer)
            if file is None or not os.path.exists(file.path):
                file = self._create(writer)
        try:
            with open(file.path, "r+b") as stream:
                offset = stream.seek(0, os.SEEK_END)
                stream.writelines(pieces)
        except BaseException as error:
            if file.owner:
                remove(file.path)
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise self._shortage(os.path.dirname(file.path), "is full") from error
            raise
        return Extent(file, offset)

    def _create(self, writer: tuple[Any, int]) -> File:
        where, client = _made(self.folder or folder()), _client_of_worker()
        for key in [key for key, old in _OTHERS.items() if not os.path.exists(old.path)]:
            del _OTHERS[key]
        begun = any(key == self.key for key, _ in (*_OWN, *_OTHERS))
        if not begun and (free := shutil.disk_usage(where).free) < self.size:
            raise self._shortage(where, f"has {format_bytes(free)} free")
        descriptor, path = tempfile.mkstemp(prefix="xdepth-", dir=where)
        os.close(descriptor)
        if client:
            from .removal import Removal

            client.register_plugin(Removal(path, self.key))
            if not workers.all_see(client, path):
                gone = not os.path.exists(path)
                remove(path)
                raise RuntimeError("The computation was cancelled." if gone else _ELSEWHERE)
        # A child of dask's process pool hands the file over to its parent.
        pooled = getattr(multiprocessing.parent_process(), "pid", None) == self.planner
        file = File(path, None if client else self.planner if pooled else os.getpid())
        (_OTHERS if client or pooled else _OWN)[writer] = file
        return file

    def _shortage(self, where: str, state: str) -> OSError:
        return OSError(
            errno.ENOSPC,
            f"This call needs {format_bytes(self.size)} of temporary disk, but {where} {state}. "
            "Call it under dask.config.set(temporary_directory=...) with a roomier folder.",
        )


def folder() -> str | None:
    """dask's temporary directory, if one is set."""
    path = dask.config.get("temporary-directory", None)
    return path and os.path.abspath(path)


def reachable() -> bool:
    """Whether every task of the scheduler in use can read what another has written."""
    client = workers.client()
    if client is None:
        return True
    if client.asynchronous:
        return False
    with tempfile.NamedTemporaryFile(dir=_made(folder()), prefix="xdepth-") as probe:
        return workers.all_see(client, probe.name)


def remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)


def remove_after_failure() -> None:
    """A traceback keeps the results of a failed computation alive, and with them their files."""
    Callback(start=_start, finish=_finish).register()


def _start(graph: Any) -> None:
    _failed.set(threading.Event())


def _finish(graph: Any, state: Any, failed: bool) -> None:
    event = _failed.get()
    _failed.set(None)
    if failed:
        with _lock:
            if event:
                event.set()
            for writer, file in list(_OWN.items()):
                if writer[0] in graph:
                    remove(file.path)
                    del _OWN[writer]


def _known(path: str, owner: int | None) -> File:
    return _OWNED.get(path) or File(path, owner)


def _made(where: str | None) -> str:
    where = where or tempfile.gettempdir()
    os.makedirs(where, exist_ok=True)
    return where


def _client_of_worker() -> Any:
    if "distributed" not in sys.modules:
        return None
    from distributed import get_client, get_worker

    try:
        get_worker()
    except ValueError:
        return None
    return get_client()
