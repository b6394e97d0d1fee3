"""Give the fields of a lazy sweep matching chunks."""

from collections.abc import Sequence

import dask.array

from .fields import Axes, Field, Whole, common_shape, is_lazy

Chunks = list[tuple[int, ...]]


def arrange(fields: Sequence[Field], axes: Axes, whole: Whole) -> tuple[list[Field], Chunks]:
    """The fields as dask arrays whose blocks pair up, and the chunks of the data."""
    shape = common_shape(fields, axes)
    lead = max((f for f in fields if is_lazy(f.array)), key=lambda f: f.array.size)
    free = set(axes.divisible(whole)) & set(axes.varying(lead.per))
    chunks = [
        lead.array.chunks[i] if i in free and lead.array.shape[i] == n else (n,)
        for i, n in enumerate(shape)
    ]
    return [_match(field, chunks, axes) for field in fields], chunks


def _match(field: Field, chunks: Chunks, axes: Axes) -> Field:
    varying = axes.varying(field.per)
    wanted = tuple(
        chunks[i] if i in varying and n > 1 else (n,) for i, n in enumerate(field.array.shape)
    )
    array = dask.array.asarray(field.array).rechunk(wanted)
    full = tuple(chunks[i] if i in varying else sizes for i, sizes in enumerate(wanted))
    return field.holding(dask.array.broadcast_to(array, tuple(map(sum, full)), full))
