"""Exact ranks within each column of a sample, by whichever way is the fastest."""

from collections.abc import Callable

import numpy as np

from ..clean import clean
from ..lanes import LANES
from . import by_cells, by_network, by_pairs, by_sorting, by_tally, ecdf
from .ties import glance

#: The counts (column, row) and the number observed in each column, as ``counts`` describes.
Counted = tuple[np.ndarray, np.ndarray]

#: The most rows for which the network is the fastest: with most of its lanes idle, and without.
#: A reference doubles its work, and halves the latter.
_SHORT, _NETWORK = 512, 8192
#: The rows from which tallies can beat it, and those in a reference from which cells can.
_TALLY, _CELLS = 1024, 2048
#: The most rows in a reference for which pairs beat an ECDF.
_PAIRS = 128


def rank(values: np.ndarray) -> Counted:
    """Clean values (column, row) among themselves."""
    return _short(values.dtype, values[None]) or _within(values)


def rank_against(values: np.ndarray, sample: np.ndarray) -> Counted:
    """Clean values among a sample of their dtype, which it may overwrite."""
    return _short(values.dtype, values[None], sample[None]) or _against(values, sample)


def rank_raw(dtype: np.dtype, *tiles: np.ndarray) -> Counted:
    """The first of one or two raw tiles (problem, point, row) among the last, compared as dtype."""
    way: Callable[..., Counted] = _against if len(tiles) > 1 else _within
    return _short(dtype, *tiles) or way(*[_columns(tile, dtype) for tile in tiles])


def _columns(tile: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return clean(tile, dtype).reshape(-1, tile.shape[2])


def _short(dtype: np.dtype, *tiles: np.ndarray) -> Counted | None:
    """The network's counts, where it is the fastest way."""
    (problems, points, rows), sample = tiles[0].shape, tiles[-1]
    most = _NETWORK // len(tiles) if 2 * problems * points >= LANES else _SHORT
    if max(rows, sample.shape[2]) > most:
        return None
    if len(tiles) == 1 and rows > _TALLY and glance(sample[0]).rounded * rows > 400:
        return None
    if len(tiles) > 1 and sample.shape[2] > _CELLS and _distinct(sample[0]):
        return None
    return by_network.rank(dtype, *tiles)


def _within(values: np.ndarray) -> Counted:
    counts, observed = np.empty(values.shape, np.int64), np.empty(len(values), np.int64)
    done = by_tally.rank(values, counts, observed) if glance(values).tied else np.zeros(1, bool)
    if not done.any():
        by_sorting.rank(values, counts, observed)
    elif not done.all():
        again, seen = counts[~done], observed[~done]
        by_sorting.rank(values[~done], again, seen)
        counts[~done], observed[~done] = again, seen
    return counts, observed


def _against(values: np.ndarray, sample: np.ndarray) -> Counted:
    if sample.shape[1] <= _PAIRS and values.shape[1] >= LANES:
        return by_pairs.count(values, sample)
    grouped = sample.shape[1] > _SHORT and _distinct(sample)
    found = by_cells.count_in(values, sample) if grouped else None
    return found or ecdf.look_up(values, *ecdf.build(sample))


def _distinct(sample: np.ndarray) -> bool:
    return sample.dtype.kind == "f" and glance(sample).tied < 0.05
