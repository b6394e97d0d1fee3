"""On a cluster, only the scheduler knows when a temporary file is done with."""

from pathlib import Path
from typing import Any

from distributed import SchedulerPlugin


class Removal(SchedulerPlugin):
    """Remove a file once no task waits for the one called ``key``."""

    def __init__(self, path: str, key: Any) -> None:
        self.name, self.path, self.key = path, Path(path), key

    async def start(self, scheduler: Any) -> None:
        self.scheduler = scheduler
        if self.key not in scheduler.tasks:  # The computation was cancelled.
            self.path.unlink(missing_ok=True)

    def transition(self, key: Any, start: str, finish: str, *args: Any, **kwargs: Any) -> None:
        if key != self.key:
            return
        # A task that was lost with its worker is released too, but is still waited for.
        unused = not getattr(self.scheduler.tasks.get(key), "waiters", None)
        if finish in ("erred", "forgotten") or (finish == "released" and unused):
            self.path.unlink(missing_ok=True)
            self.scheduler.remove_plugin(self.name)

    def restart(self, scheduler: Any) -> None:
        self.path.unlink(missing_ok=True)

    async def close(self) -> None:
        self.path.unlink(missing_ok=True)
