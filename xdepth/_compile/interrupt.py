"""Places where long work, compiled or not, gives way to Ctrl-C.

Python handles a signal only in the main thread, between bytecodes. So a compiled loop returns to
Python now and then. There the main thread meets the signal, and others ask if they are wanted.
"""

import ctypes
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, event
from numba.extending import intrinsic, overload

#: Says whether the work of this thread has been given up. The engine sets it.
abandoned: ContextVar[Callable[[], bool]] = ContextVar("abandoned", default=bool)

#: A compiled loop takes the GIL once in 2 ** 27 ns, or 0.13 s.
_TICK = 27


class Abandoned(BaseException):
    """Ends work that nobody waits for. Like KeyboardInterrupt, it passes ``except Exception``."""


def checkpoint() -> None:
    """Raise if the work is to stop. In a kernel, this costs a look at the clock."""
    if abandoned.get()():
        raise Abandoned


def between_passes() -> Any:
    """A context in which numba's compiler has checkpoints too."""
    return event.install_listener("numba:run_pass", _Passes())


class _Passes(event.Listener):
    def on_start(self, event: Any) -> None:
        checkpoint()

    def on_end(self, event: Any) -> None:
        pass


@intrinsic
def _poll(typing: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, status, clock = cgutils.voidptr_t, cgutils.int32_t, ir.IntType(64)

        def call(name: str, result: Any, *values: Any) -> Any:
            kind = ir.FunctionType(result, [value.type for value in values])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

        def address(name: str) -> Any:
            known = builder.module.globals.get(name)
            return known or ir.GlobalVariable(builder.module, pointer.pointee, name)

        if sys.version_info >= (3, 13):
            slot = cgutils.alloca_once(builder, clock)
            call("PyTime_MonotonicRaw", status, slot)
            now = builder.load(slot)
        else:
            now = call("_PyTime_GetMonotonicClock", clock)
        tick = builder.inttoptr(builder.lshr(now, clock(_TICK)), pointer)
        last = call("PyThread_tss_get", pointer, address("xdepth_tick"))
        with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", tick, last)):
            call("PyThread_tss_set", status, address("xdepth_tick"), tick)
            python = context.get_python_api(builder)
            gil = python.gil_ensure()
            result = call("PyObject_CallNoArgs", pointer, address("xdepth_checkpoint"))
            python.decref(result)
            python.gil_release(gil)
            with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
                context.call_conv.return_exc(builder)

    return types.void(), build


@overload(checkpoint)
def _compiled_checkpoint() -> Any:
    return lambda: _poll()  # type: ignore[call-arg]


def _thread_local() -> int:
    """The address of a new key to a word of each thread's own."""
    key = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_tss_alloc", ctypes.pythonapi))()
    ctypes.pythonapi.PyThread_tss_create(ctypes.c_void_p(key))
    return key


# Machine code finds both by name, so that it can be cached.
binding.add_symbol("xdepth_tick", _thread_local())
binding.add_symbol("xdepth_checkpoint", id(checkpoint))
