"""Exact depths from the order of the directions in which a point sees the sample.

Each direction becomes one 64-bit key: its angle within a half-turn, the logarithm of that angle's
uncertainty, a colour, and which half-turn it is in. numpy sorts the keys, and one scan then counts
the points on each side of every line. Directions that agree within their uncertainty are one line.
"""

import numpy as np

from ...._compile.jit import inner, kernel
from ...._kernels.geometry.lattice import Scaled

#: Keys sorted at a time, which stay in the cache.
_BLOCK = 1 << 15
#: The key of a point that has no direction.
_NONE = (1 << 63) - 1
#: Arbitrary numbers that keep a lattice's directions away from where the half-turns meet.
_SKEW = (0.3183098861837907, 0.5772156649015329, 0.7390851332151607)


def plane_halfspace(cloud: Scaled) -> np.ndarray:
    """The fewest sample points in a closed half-plane through each point."""
    return _plane(cloud, False)


def plane_triangles(cloud: Scaled) -> np.ndarray:
    """The number of the sample's closed triangles that miss each point."""
    return _plane(cloud, True)


def _plane(cloud: Scaled, triangles: bool) -> np.ndarray:
    rows = np.flatnonzero(~np.isnan(cloud.noise))
    out = np.zeros(cloud.noise.shape)
    width = max(int(cloud.counts.max()), 1)
    step = max(_BLOCK // width, 1)
    buffer = np.empty((step, width), np.int64)
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        keys = buffer[: len(some)]
        _plane_keys(*cloud, some, keys)
        keys.sort()
        if triangles:
            _missing_simplices(keys, np.zeros(len(some)), some, out.reshape(-1))
        else:
            _fewest(keys, cloud.counts, some, out)
    return out


def space_tetrahedra(cloud: Scaled) -> np.ndarray:
    """The number of the sample's closed tetrahedra that miss each point.

    Four directions miss the point if they span a pointed cone. Colour the directions by their side
    of one plane. A pointed cone has either one colour, or exactly one face that leads
    anticlockwise from a red edge to a blue one. Those faces are counted by turning a plane about
    each red direction, which is the planar problem.
    """
    rows = np.flatnonzero(~np.isnan(cloud.noise))
    out = np.zeros(cloud.noise.shape)
    width = max(int(cloud.counts.max()), 1)
    step = max(_BLOCK // width, 1)
    buffer, parallel = np.empty((step, width), np.int64), np.empty(step)
    for start in range(0, len(rows), step):
        red = np.zeros((len(rows[start : start + step]), width), np.bool_)
        _colour(*cloud, rows[start : start + step], red, out.reshape(-1))
        which, pivots = (np.ascontiguousarray(index) for index in np.nonzero(red))
        for first in range(0, len(which), step):
            part = slice(first, first + step)
            some = rows[start + which[part]]
            keys = buffer[: len(some)]
            _space_keys(*cloud, some, pivots[part], which[part], red, keys, parallel)
            keys.sort()
            _missing_simplices(keys, parallel, some, out.reshape(-1))
    return out


@inner
def _key(x: float, y: float, noise: float) -> np.int64 | int:
    length = abs(x) + abs(y)
    inverse = 1.0 / max(length, noise)
    angle = np.int64((1.0 - (-x if y < 0 else x) * inverse) * 2.0**52)
    doubt = (np.float64(noise * inverse + 2.0**-48).view(np.int64) >> 52) - (1023 - 52)
    return (angle << 8) | (doubt << 2) | np.int64(y < 0) if length > 2 * noise else _NONE


@inner
def _apart(key: int, following: int) -> bool:
    doubt = (1 << ((key >> 2) & 63)) + (1 << ((following >> 2) & 63))
    return (following >> 8) - (key >> 8) > doubt


@inner
def _extent(keys: np.ndarray) -> tuple[int, int]:
    """How many sorted keys have a direction, and how many of these are in the second half-turn."""
    size = second = 0
    for i in range(keys.size):
        size += keys[i] != _NONE
        second += keys[i] & 1
    return size, second - (keys.size - size)


@inner
def _triples(n: float) -> float:
    """Six times the number of triples among ``n``."""
    return n * (n - 1.0) * (n - 2.0)


@kernel
def _plane_keys(
    points: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    noise: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
) -> None:
    for r in range(rows.size):
        p, q = divmod(rows[r], points.shape[1])
        xs, ys, out = columns[p, 0], columns[p, 1], keys[r]
        x0, y0, doubt = points[p, q, 0], points[p, q, 1], noise[p, q]
        for i in range(counts[p]):
            x, y = xs[i] - x0, ys[i] - y0
            out[i] = _key(x, y + _SKEW[0] * x, doubt)
        out[counts[p] :] = _NONE


@kernel
def _fewest(keys: np.ndarray, counts: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for r in range(rows.size):
        p, q = divmod(rows[r], out.shape[1])
        line = keys[r]
        size, side = _extent(line)
        low = high = start = side
        for i in range(size - 1):
            side += 1 - 2 * (line[i] & 1)
            seen = side if _apart(line[i], line[i + 1]) else start
            low, high = min(low, seen), max(high, seen)
        out[p, q] = counts[p] - size + min(low, size - high)


@kernel
def _missing_simplices(
    keys: np.ndarray, parallel: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    """Add the triples within an open half-turn that have a blue point on their first ray."""
    for r in range(rows.size):
        line, extra = keys[r], parallel[r]
        size, second = _extent(line)
        left = size - second
        total = 0.0
        ahead = behind = red_ahead = red_behind = 0
        for i in range(size):
            back, red = line[i] & 1, (line[i] >> 1) & 1
            ahead += 1 - back
            behind += back
            red_ahead += red & (1 - back)
            red_behind += red & back
            if i + 1 == size or _apart(line[i], line[i + 1]):
                here, there = left + extra, size - left + extra
                total += _triples(here) - _triples(here - (ahead - red_ahead))
                total += _triples(there) - _triples(there - (behind - red_behind))
                left += behind - ahead
                ahead = behind = red_ahead = red_behind = 0
        out[rows[r]] += total / 6


@kernel
def _colour(
    points: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    noise: np.ndarray,
    rows: np.ndarray,
    red: np.ndarray,
    out: np.ndarray,
) -> None:
    """Colour the outward directions red, as they are few, and count the one-coloured cones."""
    for r in range(rows.size):
        p, q = divmod(rows[r], points.shape[1])
        x0, y0, z0 = points[p, q, 0], points[p, q, 1], points[p, q, 2]
        tilt = 0.01 * (abs(x0) + abs(y0) + abs(z0)) + 1e-3
        a, b, c = x0 + tilt * _SKEW[1], y0 + tilt * _SKEW[2], z0 + tilt * _SKEW[0]
        reds = blues = 0.0
        for i in range(counts[p]):
            x, y, z = columns[p, 0, i] - x0, columns[p, 1, i] - y0, columns[p, 2, i] - z0
            if abs(x) + abs(y) + abs(z) > 2 * noise[p, q]:
                red[r, i] = a * x + b * y + c * z > 0
                reds += red[r, i]
                blues += not red[r, i]
        out[rows[r]] = (_triples(reds) * (reds - 3) + _triples(blues) * (blues - 3)) / 24


@kernel
def _space_keys(
    points: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    noise: np.ndarray,
    rows: np.ndarray,
    pivots: np.ndarray,
    which: np.ndarray,
    red: np.ndarray,
    keys: np.ndarray,
    parallel: np.ndarray,
) -> None:
    """The keys of the sample as seen along each pivot, and the later points on the pivot's ray."""
    for r in range(rows.size):
        p, q = divmod(rows[r], points.shape[1])
        xs, ys, zs, out, colour = (
            columns[p, 0],
            columns[p, 1],
            columns[p, 2],
            keys[r],
            red[which[r]],
        )
        x0, y0, z0, j = points[p, q, 0], points[p, q, 1], points[p, q, 2], pivots[r]
        a, b, c = xs[j] - x0, ys[j] - y0, zs[j] - z0
        inverse = 1 / np.sqrt(a * a + b * b + c * c)
        a, b, c = a * inverse, b * inverse, c * inverse
        ux, uy = b * _SKEW[2] - c * _SKEW[1], c * _SKEW[0] - a * _SKEW[2]
        uz = a * _SKEW[1] - b * _SKEW[0]
        norm = np.sqrt(ux * ux + uy * uy + uz * uz)
        ux, uy, uz = ux / norm, uy / norm, uz / norm
        vx, vy, vz = b * uz - c * uy, c * ux - a * uz, a * uy - b * ux
        own = noise[p, q]
        lever = own * inverse + 2.0**-48
        for i in range(counts[p]):
            x, y, z = xs[i] - x0, ys[i] - y0, zs[i] - z0
            doubt = own + lever * abs(a * x + b * y + c * z)
            key = _key(ux * x + uy * y + uz * z, vx * x + vy * y + vz * z, doubt)
            out[i] = key | (np.int64(colour[i]) << 1)
        out[counts[p] :] = _NONE
        later = 0
        for i in range(j + 1, counts[p]):
            later += (out[i] == _NONE) & colour[i]
        parallel[r] = later
