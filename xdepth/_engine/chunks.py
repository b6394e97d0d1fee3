"""Chunks that a lazy result can be stored in."""

from typing import Any

from .fields import is_lazy


def even_chunks(array: Any) -> Any:
    """A dask array in chunks that Zarr accepts: equal along each axis, but for a shorter last one.

    No block grows beyond the largest that there was. Anything else is returned as it is.
    """
    if not is_lazy(array):
        return array
    from .moves import gather

    return gather(array, tuple(map(_even, array.chunks)))


def _even(sizes: tuple[int, ...]) -> tuple[int, ...]:
    if len(sizes) == 1:
        return sizes
    count, rest = divmod(sum(sizes), max(sizes))
    return (max(sizes),) * count + (rest,) * (rest > 0)
