"""What the scheduler in use has to work with."""

import os
from typing import Any
from urllib.parse import urlsplit

import dask.config
from dask.base import get_scheduler
from dask.system import CPU_COUNT

from . import settings

#: The share of a worker's memory for each thread that is its budget by default.
_SHARE = 0.4


def client() -> Any:
    """The dask.distributed client that is the scheduler in use, or None."""
    owner = getattr(get_scheduler(), "__self__", None)
    return owner if hasattr(owner, "scheduler_info") else None


def threads() -> int:
    """How many tasks run at once. A cluster that has no workers yet counts as this machine."""
    own = client()
    if own is None or own.asynchronous:
        return dask.config.get("num_workers", None) or CPU_COUNT
    return sum(own.nthreads().values()) or CPU_COUNT


def budget() -> int:
    """The setting ``xdepth.memory``. Unless it is set, small workers lower it."""
    own = client()
    if own is None or own.asynchronous or dask.config.get("xdepth.memory", None) is not None:
        return settings.memory()
    limited = [w for w in own.scheduler_info()["workers"].values() if w["memory_limit"]]
    shares = [int(_SHARE * w["memory_limit"] / w["nthreads"]) for w in limited]
    return min([settings.memory(), *shares])


def all_see(own: Any, path: str) -> bool:
    """Whether a client's scheduler and workers are all on this machine, and see this file."""
    address = urlsplit(own.scheduler.address)
    if address.scheme != "inproc" and address.hostname not in ("127.0.0.1", "localhost", "::1"):
        return False
    # A tunnel or a container can stand behind a loopback address.
    found = own.run(os.path.exists, path, on_error="ignore").values()
    return all(found) and own.run_on_scheduler(os.path.exists, path)
