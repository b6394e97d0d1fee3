"""How kernels are compiled: serial, without the GIL, on first use, and cached safely."""

import hashlib
import pickle
import threading
from collections.abc import Callable, Hashable
from functools import wraps
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

from .cache import KernelCache
from .interpreted import interpreted
from .interrupt import between_passes, checkpoint

P = ParamSpec("P")
R = TypeVar("R")

_PLAIN = numba.config.DISABLE_JIT  # type: ignore[attr-defined]
_compiling = threading.Lock()


def kernel(func: Callable[P, R], liberties: frozenset[str] = frozenset()) -> Callable[P, R]:
    """Compile ``func`` for calls from Python, with positional arrays and scalars.

    Each signature is a function of its own, with its own file in the cache. A loop that can last
    a second must call ``interrupt.checkpoint``.
    """
    by_kind: dict[tuple[Any, ...], Callable[..., R]] = {}
    by_signature: dict[Hashable, Callable[..., R]] = {}

    @wraps(func)
    def call(*args: Any) -> R:
        checkpoint()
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
    """Make ``func`` callable from kernels. From Python it stays a plain function."""
    return register_jitable(error_model="numpy")(func)


def native(typer: Callable[..., Any], plain: Callable[..., Any]) -> Any:
    """A numba intrinsic, or its plain twin under ``NUMBA_DISABLE_JIT``."""
    return plain if _PLAIN else intrinsic(typer)


def _compile(
    func: Any, signature: tuple[Any, ...], liberties: frozenset[str]
) -> Callable[..., Any]:
    if _PLAIN:
        return interpreted(func)
    identity = signature, sorted(liberties), _enclosed(func)
    tag = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
    twin = FunctionType(func.__code__, func.__globals__, func.__name__, None, func.__closure__)
    twin.__qualname__ = f"{func.__qualname__}_{tag}"
    compiled: Any = numba.njit(nogil=True, error_model="numpy", fastmath=set(liberties))(twin)
    compiled._cache = KernelCache(twin)
    with between_passes():
        compiled.compile(signature)
    compiled.disable_compile()
    return compiled


def _enclosed(func: Any) -> list[Any]:
    """What tells apart the kernels that one factory makes."""
    return [
        (v.__module__, v.__qualname__, v.__code__.co_firstlineno, _enclosed(v))
        if isinstance(v, FunctionType)
        else pickle.dumps(v)
        for v in [cell.cell_contents for cell in func.__closure__ or ()]
    ]
