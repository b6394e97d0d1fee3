"""A long call into another library, which has no checkpoints."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from .interrupt import checkpoint

R = TypeVar("R")


def aside(func: Callable[..., R], *args: Any) -> R:
    """``func(*args)``, which must be pure and release the GIL, in a thread that can be left behind.

    After Ctrl-C the call runs to its end unheeded. An executor's thread would hold up the exit.
    """
    outcome: Future[R] = Future()

    def work() -> None:
        try:
            outcome.set_result(func(*args))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, name="xdepth-aside", daemon=True).start()
    while not wait([outcome], 0.1).done:
        checkpoint()
    return outcome.result()
