"""How kernels are compiled: serial, without the GIL, on first use, and cached safely."""

import hashlib
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import wraps
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

P = ParamSpec("P")
R = TypeVar("R")

_compiling = threading.Lock()


def kernel(func: Callable[P, R], liberties: frozenset[str] = frozenset()) -> Callable[P, R]:
    """Compile ``func`` for calls from Python, with positional arrays and scalars.

    numba writes a function's cache index without a lock, so processes that compile different
    signatures at once can pair one signature with another's machine code. Here each signature
    is a function of its own, with its own index.
    """
    by_kind: dict[tuple[Any, ...], Callable[..., R]] = {}
    by_signature: dict[Hashable, Callable[..., R]] = {}

    @wraps(func)
    def call(*args: Any) -> R:
        kind = tuple(
            [(a.dtype, a.ndim, a.flags.num) if type(a) is np.ndarray else type(a) for a in args]
        )
        if kind not in by_kind:
            signature = tuple(map(numba.typeof, args))
            with _compiling:
                if signature not in by_signature:
                    by_signature[signature] = _compile(func, signature, liberties)
                by_kind[kind] = by_signature[signature]
        return by_kind[kind](*args)

    return call  # type: ignore[return-value]


def summing(func: Callable[P, R]) -> Callable[P, R]:
    """A ``kernel`` whose sums may be added in another order, so that vectors can add them.

    The order is fixed when it is compiled. Unlike full ``fastmath``, this keeps NaN and infinity.
    """
    return kernel(func, frozenset({"reassoc"}))


def inner(func: Callable[P, R]) -> Callable[P, R]:
    """Make ``func`` callable from kernels. From Python it stays a plain function.

    numba refreshes a cached kernel only when the kernel's own file changes.
    """
    return register_jitable(error_model="numpy")(func)


def _compile(
    func: Any, signature: tuple[Any, ...], liberties: frozenset[str]
) -> Callable[..., Any]:
    twin = FunctionType(func.__code__, func.__globals__, func.__name__, None, func.__closure__)
    tag = hashlib.sha256(repr(signature).encode()).hexdigest()[:12]
    twin.__qualname__ = f"{func.__qualname__}_{tag}"
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=set(liberties))(twin)
    with suppress(RuntimeError):  # No folder is writable: compile in every process.
        compiled.enable_caching()
    compiled.compile(signature)
    compiled.disable_compile()
    return compiled
