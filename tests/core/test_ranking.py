"""The ranking kernel is exact on every kind of value, by each of its ways."""

import itertools

import dask
import numpy as np
import pytest

from tests.support import close, curves
from xdepth._kernels.clean import exact_dtype
from xdepth._kernels.ranks import by_cells, by_network, few_curves
from xdepth._kernels.ranks.ranking import rank_raw


def counted(x, reference):
    """The share at or below and at or above, by numpy's binary search."""
    shares = np.full((2, *x.shape), np.nan)
    for t in range(x.shape[1]):
        column = np.sort(reference[:, t][reference[:, t] == reference[:, t]])
        seen = x[:, t] == x[:, t]
        shares[0, seen, t] = column.searchsorted(x[seen, t], "right") / column.size
        shares[1, seen, t] = 1 - column.searchsorted(x[seen, t], "left") / column.size
    return shares


def signalling(rng, shape):
    bits = rng.normal(size=shape).view(np.uint64)
    nans = np.array([0x7FF00000000007A2, 0xFFF8000000000000, 0xFFFFFFFFFFFFFFFF], np.uint64)
    bits[2:] = np.where(rng.random(shape) < 0.3, rng.choice(nans, shape), bits)[2:]
    return bits.view(np.float64)


EDGES = [-np.inf, -1.7e308, -1e39, -5e-324, -0.0, 0.0, 5e-324, 1e-50, 1e39, 1.7e308, np.inf]
VALUES = {
    "noise": lambda rng, s: rng.normal(size=s),
    "rounded": lambda rng, s: (288.15 + 4 * rng.normal(size=s)).round(1),
    "rounded, with gaps": lambda rng, s: np.where(
        rng.random(s) < [0, 0.2, 0.5, 0.9, 0.2], np.nan, rng.gamma(0.3, 9, s).round(1)
    ),
    "rounded in some columns": lambda rng, s: (
        rng.normal(size=s).round(1) + [0, 0, 1e-9, 0, 1e-3] * rng.normal(size=s)
    ),
    "rounded but for the last row": lambda rng, s: (
        rng.integers(0, 9, s) + 1e-13 * (np.arange(s[0]) == s[0] - 1)[:, None]
    ),
    "a few near ties": lambda rng, s: (
        np.where(rng.random(s) < 0.04, rng.integers(0, 5, s) / 4, rng.normal(size=s))
        * (1 + rng.integers(0, 3, s) / 2**52)
    ),
    "constant": lambda rng, s: np.ones(s),
    "skewed": lambda rng, s: np.exp(40 * rng.normal(size=s)),
    "tiny": lambda rng, s: 1e-200 * rng.normal(size=s),
    "one bit apart": lambda rng, s: (
        rng.choice([-3, 1, 1e9], s) * (1 + rng.integers(0, 5, s) / 2**52)
    ),
    "one bit apart, float32": lambda rng, s: (1 + rng.integers(0, 9, s) / 2**23).astype("f4"),
    "edges": lambda rng, s: rng.choice(EDGES, s),
    "edges and gaps, float32": lambda rng, s: np.where(
        rng.random(s) < 0.5, rng.choice([-np.inf, -0.0, 0, 1e-45, np.inf, np.nan], s), rng.random(s)
    ).astype("f4"),
    "signalling NaN": signalling,
    "float16": lambda rng, s: rng.normal(size=s).astype("f2"),
    "big-endian": lambda rng, s: rng.normal(size=s).astype(">f4"),
    "big-endian integers": lambda rng, s: (2**62 + rng.integers(0, 50, s)).astype(">i8"),
    "bool": lambda rng, s: rng.random(s) < 0.3,
    "int8": lambda rng, s: rng.integers(-128, 128, s).astype("i1"),
    "int32": lambda rng, s: (2**30 + rng.integers(0, 50, s)).astype("i4"),
    "int64": lambda rng, s: rng.choice([-(2**63), 0, 2**63 - 50], s) + rng.integers(0, 50, s),
    "uint64": lambda rng, s: np.uint64(2**64 - 1) - rng.integers(0, 99, s).astype("u8"),
}


@pytest.mark.parametrize("rows", [2, 33, 200, 1024, 2500, 9000])
@pytest.mark.parametrize("kind", VALUES)
def test_counts_are_exact(kind, rows):
    rng = np.random.default_rng(rows)
    x, other = VALUES[kind](rng, (rows, 5)), VALUES[kind](rng, (rows + 70, 5))
    x.flags.writeable = False
    for reference in None, other:
        options = {} if reference is None else {"reference": curves(reference)}
        shares = [curves(x).depth.pointwise("t", method=m, **options) for m in ("mhi", "mei")]
        close(shares, counted(x, x if reference is None else reference))


@pytest.mark.parametrize("kind", VALUES)
def test_many_curves_in_a_small_reference(kind):
    rng = np.random.default_rng(0)
    x, reference = VALUES[kind](rng, (601, 5)), VALUES[kind](rng, (30, 5))
    depth = curves(x).depth
    shares = [depth.pointwise("t", method=m, reference=curves(reference)) for m in ("mhi", "mei")]
    close(shares, counted(x, reference))


def by_brute_force(x, sample):
    x, sample = x[..., None], sample[..., None, :]
    packed = (sample < x).sum(axis=-1) | (sample > x).sum(axis=-1) << 32
    return np.where(x[..., 0] == x[..., 0], packed, -1), (sample == sample).sum(axis=(-2, -1))


def check(*tiles):
    found = rank_raw(exact_dtype(*(tile.dtype for tile in tiles)), *tiles)
    for ours, expected in zip(found, by_brute_force(tiles[0], tiles[-1]), strict=True):
        np.testing.assert_array_equal(ours.reshape(expected.shape), expected)


def check_few(*tiles):
    found = few_curves.rank(exact_dtype(*(tile.dtype for tile in tiles)), *tiles)
    packed, m = by_brute_force(tiles[0], tiles[-1])
    by_row = packed.transpose((2, 1, 0) if found.across else (2, 0, 1)).reshape(-1, m.size)
    below, above = (each[:, : m.size].astype(np.int64) for each in found[:2])
    np.testing.assert_array_equal(np.where(below < 0, -1, below | above << 32), by_row)
    np.testing.assert_array_equal(found.m, m)


@pytest.mark.parametrize("kind", VALUES)
def test_few_curves_are_counted_exactly(kind):
    x = VALUES[kind](np.random.default_rng(0), (41, 5)).T[None]
    with np.errstate(invalid="ignore"):
        check_few(x)
        check_few(x[..., :9], x[..., 6:])


@pytest.mark.parametrize("kind", [kind for kind in VALUES if "int" not in kind and kind != "bool"])
def test_cells_count_exactly_or_give_up(kind):
    rng = np.random.default_rng(0)
    with np.errstate(invalid="ignore"):
        x, sample = (VALUES[kind](rng, (n, 5)).T.astype("f8", order="C") for n in (90, 900))
        x[:, :20], sample[0] = sample[:, :20], np.nan
        found, expected = by_cells.count_in(x, sample), by_brute_force(x, sample)
    assert found or kind not in ("noise", "skewed", "signalling NaN")
    for ours, theirs in zip(found or expected, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_crowded_cells_are_left_to_the_search():
    x = 1e-200 * np.random.default_rng(0).normal(size=(1, 2, 2500))
    assert by_cells.count_in(x[0], x[0]) is None
    check(x[..., ::-1], x)


def test_the_network_parts_zero_from_the_next_value():
    x = np.random.default_rng(0).integers(0, 3, (1, 16, 1000)).astype("f4")
    assert by_network.rank(x.dtype, x) is not None


def test_the_network_sorts_every_length():
    rng = np.random.default_rng(0)
    for rows in *range(1, 70), 127, 129, 257, 777:
        x = rng.normal(size=(1, 19, rows)).round(2)
        x[rng.random(x.shape) < 0.2] = np.nan
        check(x)
        check(x[..., : rows // 3 + 1], x[..., ::-1])
        check_few(x)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("shape", [(1, 50, 7), (37, 1, 7), (3, 5, 7), (20, 33, 7)])
def test_tiles_are_read_in_any_layout(shape, order):
    x = np.random.default_rng(0).normal(size=shape).round(1)
    stored = np.ascontiguousarray(x.transpose(order)).transpose(np.argsort(order))
    for tile in stored, stored[::2, ::2, 1:], stored[::-1], np.broadcast_to(stored[:1], shape):
        check(tile)
        check(tile, tile.copy()[..., :4])
        check(tile.astype("i2"), tile)
        check_few(tile)
        check_few(tile, tile.copy()[..., :4])


def test_values_too_close_for_the_network_are_sorted():
    rng = np.random.default_rng(0)
    x = rng.choice([-1.0, 1.0], (1, 20, 400)) * (1 + rng.integers(0, 999, (1, 20, 400)) / 2**52)
    assert by_network.rank(x.dtype, x) is None
    check(x)
    check(x[..., :50], x)


@pytest.mark.parametrize("rows", [5, 70, 600])
def test_columns_without_values_are_unobserved(rows):
    x = np.random.default_rng(0).integers(0, 4, (rows, 9)).astype(float)
    x[:, [0, 4]] = np.nan
    shares = [curves(x).depth.pointwise("t", method=m) for m in ("mhi", "mei")]
    close(shares, counted(x, x))


def test_strides_and_threads_change_nothing():
    x = np.random.default_rng(0).normal(size=(700, 1600)).round(2)[::-1, ::2]
    with dask.config.set({"xdepth.threads": 1}):
        expected = curves(x).depth.mbd("t")
    with dask.config.set({"xdepth.threads": 3}):
        np.testing.assert_array_equal(curves(x).depth.mbd("t"), expected)
    close(curves(np.asfortranarray(x)).depth.mbd("t"), expected)
    close(curves(x).depth.mhi("t"), counted(x, x)[0].mean(axis=1))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_fill_values_are_unobserved(dtype):
    gappy = np.array([[0, 0, 0], [1, np.nan, 1], [2, 2, 2], [3, 3, 3]], dtype)
    expected = curves(gappy).depth.mbd("t")
    close(curves(np.nan_to_num(gappy, nan=9.969209968386869e36)).depth.mbd("t"), expected)
    for key in "_FillValue", "missing_value":
        filled = curves(np.nan_to_num(gappy, nan=-999)).assign_attrs({key: -999})
        close(filled.depth.mbd("t"), expected)
        close(filled.chunk(1).depth.mbd("t", reference=filled), expected)
        assert filled[1, 1] == -999 and key in filled.attrs
