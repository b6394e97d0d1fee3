"""How every benchmark takes a time and prints a table."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dask

#: The real records, which are not part of the repository.
DATA = Path(__file__).parents[2] / "shared" / "data"


def best(call: Callable[[], Any], seconds: float = 1.0, warm: bool = True) -> float:
    """The shortest wall time of the calls that fit in ``seconds``, at least one."""
    if warm:
        call()
    times: list[float] = []
    while sum(times) < seconds and len(times) < 500:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_mib(call: Callable[[], Any]) -> float:
    """The most memory that Python and numpy allocate at once during a call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def row(*cells: Any) -> None:
    """Print a row of a Markdown table."""
    text = [
        f"{c:,.{0 if c >= 100 else 1 if c >= 1 else 2}f}" if isinstance(c, float) else str(c)
        for c in cells
    ]
    print("| " + " | ".join(text) + " |", flush=True)


def header(*cells: str) -> None:
    """Print the head of a Markdown table."""
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def eager_and_chunked_ms(call: Callable[..., Any], data: Any) -> list[float]:
    """The times of a call on data in memory, and in four chunks along its first dimension."""
    chunked = data.chunk({data.dims[0]: -(-len(data) // 4)})
    times = []
    for each in data, chunked:
        run = partial(lambda x: dask.compute(call(x)), each)
        first = best(run, 1e-9, warm=False)  # A slow call is not worth repeating.
        times.append(1e3 * (first if first > 2 else best(run, 0.3, warm=False)))
    return times
