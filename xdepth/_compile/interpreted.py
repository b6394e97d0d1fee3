"""Kernels as plain Python, for debugging with ``NUMBA_DISABLE_JIT=1``."""

from collections.abc import Callable
from typing import Any

import numpy as np


def interpreted(func: Callable[..., Any]) -> Callable[..., Any]:
    """``func`` with the arithmetic of compiled code: 64-bit scalars, and no errors or warnings."""

    def call(*args: Any) -> Any:
        with np.errstate(all="ignore"):
            return func(*[np.array(a)[()] if type(a) in (int, float) else a for a in args])

    return call
