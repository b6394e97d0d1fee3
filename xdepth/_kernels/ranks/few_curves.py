"""Where a few long curves stand, row by row, so that sums along them need no transposition.

The ``network`` sorts the values themselves, each with a tag that names its row. What lies below
and above is noted in that order, and sorting the tags takes it back to the rows.
"""

from typing import NamedTuple

import numpy as np

from ..._compile.jit import kernel
from ..lanes import LANES, gather, inlined, load, spread, store, where, widen
from . import network

#: A tag's bits, from the top: the row, whether it is unobserved, and the counts below and above.
#: Until the last of these is known, the lowest bit says whether the value counts in the sample.
_ROW, _GAP, _BELOW, _COUNT = 21, 1 << 20, 10, 1023


class Standing(NamedTuple):
    """What lies ``below`` and ``above`` each (row, column). ``below`` is -1 if it is unobserved."""

    below: np.ndarray
    above: np.ndarray
    #: How many of the sample count at each (problem, point), and their weight.
    m: np.ndarray
    mass: np.ndarray
    #: Whether the columns run through the problems first, and not through the points.
    across: bool


def rank(dtype: np.dtype, *tiles: np.ndarray) -> Standing:
    """The counts of the first raw tile (problem, point, row) in the last."""
    return _run(dtype, tiles, None, False)


def weigh(dtype: np.dtype, weights: np.ndarray, band: bool, *tiles: np.ndarray) -> Standing:
    """The same for a sample with weights (problem, row), which are scaled to a sum of m.

    With ``band``, it gives the shares of the bands of two curves, as in ``masses``.
    """
    return _run(dtype, tiles, weights.ravel(), band)


def _run(
    dtype: np.dtype, tiles: tuple[np.ndarray, ...], weights: np.ndarray | None, band: bool
) -> Standing:
    problems, points, rows = tiles[0].shape
    runs = -(-sum([tile.shape[2] for tile in tiles]) // 4)
    room, columns = runs * network.RUN, problems * points
    data, sample, plan = network.lay_out(dtype, *tiles)
    wide = network.scratch(4 * room)
    across = bool(plan[-1, 0] < plan[-1, 1] or plan[-1, 2] != problems)
    width = (columns // (2 * LANES) + 1 | 1) * 2 * LANES  # Odd, or rows would evict one another.
    below, above = np.empty((2, rows, width), np.int16 if weights is None else np.float64)
    totals = np.empty((2, width), np.int32 if weights is None else np.float64)
    shared = (
        data, sample, plan, network.limits_of(dtype), network.schedule(runs), room, wide,
        wide.view(dtype), wide[room:].view(np.int32), below.ravel(), above.ravel(),
        totals.ravel(),
    )  # fmt: skip
    if weights is None:
        _rank(*shared)
    else:
        _weigh(*shared, wide[2 * room :].view(np.float64), weights, across, band)
    totals = totals[: 1 if weights is None else 2, :columns].astype(np.float64, copy=False)
    totals = totals.reshape(-1, *plan[-1, 2:]).swapaxes(1, 1 + across)
    return Standing(below, above, totals[0], totals[-1], across)


@inlined
def _tag(plan: np.ndarray, room: int, values: np.ndarray, tags: np.ndarray) -> None:
    """What is unobserved, or only fills a run, does not count, so any number can stand for it."""
    sides = len(plan) - 1
    first, zero = plan[0, 3] * (sides - 1), spread(np.int32(0))
    total = first + plan[sides - 1, 3]
    for i in range(room // LANES):
        x = load(values, min(i, total - 1) * LANES)
        tag = zero + (i << _ROW)
        store(tags, i * LANES, where(x == x, tag | int(first <= i < total), tag | _GAP))
        store(values, i * LANES, where(x == x, x, 0))


@kernel
def _rank(
    data: np.ndarray,
    sample: np.ndarray,
    plan: np.ndarray,
    limits: np.ndarray,
    steps: np.ndarray,
    room: int,
    wide: np.ndarray,
    values: np.ndarray,
    tags: np.ndarray,
    below: np.ndarray,
    above: np.ndarray,
    totals: np.ndarray,
) -> None:
    block, zero, width = network.first_block(plan, wide), spread(np.int32(0)), totals.size // 2
    for column in range(0, plan[-1, 2] * plan[-1, 3], LANES):
        block = network.read(data, sample, plan, limits, block, values)[1]
        _tag(plan, room, values, tags)
        network.sort((values, tags), room, steps)

        seen, beyond, last = zero, zero, load(values, 0)
        for at in range(0, room, LANES):
            x, tag = load(values, at), load(tags, at)
            beyond = where(x != last, seen, beyond)
            store(tags, at, tag | beyond << _BELOW)
            seen, last = seen + (tag & 1), x
        seen = beyond = zero
        for at in range(room - LANES, -1, -LANES):
            x, tag = load(values, at), load(tags, at)
            beyond = where(x != last, seen, beyond)
            store(tags, at, tag & ~1 | beyond)
            seen, last = seen + (tag & 1), x
        store(totals, column, seen)

        network.sort((tags,), room, steps)
        for i in range(plan[0, 3]):
            tag = load(tags, i * LANES)
            store(below, i * width + column, where(tag & _GAP == 0, tag >> _BELOW & _COUNT, -1))
            store(above, i * width + column, tag & _COUNT)


@kernel
def _weigh(
    data: np.ndarray,
    sample: np.ndarray,
    plan: np.ndarray,
    limits: np.ndarray,
    steps: np.ndarray,
    room: int,
    wide: np.ndarray,
    values: np.ndarray,
    tags: np.ndarray,
    below: np.ndarray,
    above: np.ndarray,
    totals: np.ndarray,
    spare: np.ndarray,
    weights: np.ndarray,
    across: bool,
    band: bool,
) -> None:
    """``high`` holds the weights until what lies above is known. Tags take back their places."""
    block, zero, width = network.first_block(plan, wide), spread(0.0), totals.size // 2
    low, high, n = spare, spare[room:], plan[-2, 3]
    first = plan[0, 3] * (len(plan) - 2)
    for column in range(0, plan[-1, 2] * plan[-1, 3], LANES):
        (outer, place), block, _, _ = network.read(data, sample, plan, limits, block, values)
        _tag(plan, room, values, tags)
        network.sort((values, tags), room, steps)

        starts = (place if across else outer) * n - first
        m = mass = bands = beyond = zero
        last = load(values, 0)
        for at in range(0, room, LANES):
            x, tag = load(values, at), load(tags, at)
            counts = tag & 1 > 0
            weight = where(
                counts, gather(weights, where(counts, starts + widen(tag >> _ROW), 0)), 0
            )
            beyond = where(x != last, bands if band else mass, beyond)
            store(low, at, beyond)
            store(high, at, weight)
            m, last = where(weight > 0, m + 1, m), x
            mass, bands = mass + weight, bands + mass * weight
        store(totals, column, m)
        store(totals, width + column, mass)
        scale = (zero + 1) / bands if band else m / mass
        mass = bands = beyond = zero
        for at in range(room - LANES, -1, -LANES):
            x, weight = load(values, at), load(high, at)
            beyond = where(x != last, bands if band else mass, beyond)
            store(high, at, beyond)
            store(tags, at, load(tags, at) & -_GAP | at)
            mass, bands, last = mass + weight, bands + mass * weight, x

        network.sort((tags,), room, steps)
        for i in range(plan[0, 3]):
            tag, out = load(tags, i * LANES), i * width + column
            places = widen(tag & _GAP - 1) + load(network.EACH, 0)
            store(below, out, where(tag & _GAP == 0, gather(low, places) * scale, -1))
            store(above, out, gather(high, places) * scale)
