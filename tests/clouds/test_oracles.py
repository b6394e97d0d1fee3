"""Against the definitions, on lattices full of duplicates and collinear points."""

from math import comb

import numpy as np
import pytest

import xdepth
from tests.clouds import oracles
from tests.clouds.oracles import cloud
from tests.support import close
from xdepth._kernels.geometry import lattice
from xdepth.depths.clouds._kernels import angles, halfspace_search

#: Ways in which instruments and files record the same whole numbers.
RECORDINGS = [
    lambda x: x.astype("i2"),
    lambda x: x * 0.1,
    lambda x: x * 0.1 + 288.15,
    lambda x: (x * 0.1 + 288.15) - 288.15,
    lambda x: (x * 0.1 + 1013.2).astype("f4"),
    lambda x: (x / 1.8 + 3).astype("f4"),
    lambda x: x * 0.1 @ np.random.default_rng(1).normal(size=(x.shape[1],) * 2),
    lambda x: x * 0.3 * np.logspace(-9, 9, x.shape[1]),
    lambda x: x + 10**12,
]


def lattices(size, m, repeats, levels=(2, 3, 4, 7)):
    rng = np.random.default_rng(size)
    for repeat in range(repeats):
        top = levels[repeat % len(levels)]
        sample = rng.integers(0, top, (m, size))
        if np.linalg.matrix_rank(sample - sample[0]) == size:
            yield np.r_[sample[:3], rng.integers(0, top, (2, size)), sample[:1] + top], sample


@pytest.mark.parametrize(
    ("name", "size", "m"),
    [
        *[("halfspace", *shape) for shape in [(1, 9), (2, 40), (3, 18), (4, 10), (5, 7)]],
        *[("simplicial", *shape) for shape in [(1, 7), (2, 10), (3, 8), (4, 7)]],
        *[("zonoid", *shape) for shape in [(1, 9), (2, 40), (3, 40), (6, 60)]],
        *[("majority", *shape) for shape in [(1, 8), (2, 15), (3, 12), (4, 9)]],
        *[("peeling", *shape) for shape in [(1, 15), (2, 22), (3, 10)]],
    ],
)
def test_lattices_however_they_are_recorded(name, size, m):
    for points, sample in lattices(size, m, 4):
        expected = getattr(oracles, name)(points, sample)
        for record in RECORDINGS:
            depth = getattr(xdepth, name)(
                cloud(record(points)), "k", reference=cloud(record(sample))
            )
            close(depth, expected, 1e-6 if name == "zonoid" else 1e-12)


@pytest.mark.parametrize(("size", "m"), [(3, 18), (4, 9)])
def test_halfspace_in_general_position(size, m):
    sample = np.random.default_rng(m).integers(-1000, 1000, (m, size))
    points = sample[:4] // 3
    close(
        cloud(points).depth.halfspace("k", reference=cloud(sample)),
        oracles.halfspace(points, sample),
    )


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_oja(size):
    for points, sample in lattices(size, 9, 4):
        close(cloud(points).depth.oja("k", reference=cloud(sample)), oracles.oja(points, sample))


@pytest.mark.parametrize("size", [2, 3])
def test_the_sweep_agrees_with_enumeration_on_larger_samples(size):
    for _, sample in lattices(size, 20, 4):
        data = cloud(sample * 0.1)
        close(data.depth.simplicial("k"), data.depth.simplicial("k", simplices=10**6))


def test_a_point_just_off_a_line_is_not_on_it():
    sample = cloud([[0, 0], [1, 1], [0, 1]])
    points = cloud([[0.3, 0.3], [0.3, 0.3 - 1e-7], [0.3, 0.3 + 1e-7]])
    for name, inside in [("halfspace", 1 / 3), ("simplicial", 1), ("peeling", 1 / 3)]:
        close(getattr(xdepth, name)(points, "k", reference=sample), [inside, 0, inside])


@pytest.mark.parametrize("name", ["simplicial", "oja", "majority"])
def test_sampling_estimates_the_exact_depth(name):
    data = cloud(np.random.default_rng(0).normal(size=(60, 3)))
    depth = getattr(xdepth, name)
    sampled = depth(data, "k", simplices=20_000)
    close(sampled, depth(data, "k"), 0.015)
    assert not sampled.equals(depth(data, "k", simplices=20_000, rng=1))


@pytest.mark.parametrize("size", [1, 2, 3])
def test_random_directions_bound_the_exact_depth(size):
    data = cloud(np.random.default_rng(0).normal(size=(80, size)).round(1))
    exact, least = data.depth.halfspace("k"), data.depth.halfspace("k", directions=5000)
    assert (least >= exact).all() and (least - exact).mean() < 0.01
    assert (data.depth.halfspace("k", directions=5000, reduce="mean") >= least).all()


def test_the_mean_over_directions_of_a_square():
    square = cloud([[0, 0], [2, 0], [0, 2], [2, 2], [1, 1]])
    close(square.depth.halfspace("k", directions=400, reduce="mean"), [0.3] * 4 + [0.6])


@pytest.mark.parametrize("size", [4, 5, 6])
def test_chains_of_pivots_agree_with_the_search_of_boxes(size):
    for points, sample in lattices(size, 30 - 3 * size, 30, levels=(2, 3, 3, 100)):
        points = np.r_[points[:2], [np.median(sample, axis=0)], (sample[:2] + sample[2:4]) / 2]
        scaled = lattice.scaled(0.1 * points[None], 0.1 * sample[None])
        close(halfspace_search.fewest(scaled, 0.0), halfspace_search.fewest(scaled, 1e9))


def test_the_centre_of_a_simplex_in_many_dimensions():
    corners = np.random.default_rng(0).normal(size=(12, 30))
    centre = cloud(corners.mean(axis=0)[None])
    close(centre.depth.halfspace("k", reference=cloud(corners)), 1 / 12)


def test_the_plane_sweep_agrees_with_the_search_of_boxes():
    sample = np.random.default_rng(0).normal(size=(1, 400, 2)).round(1)
    scaled = lattice.scaled(sample, sample)
    close(angles.plane_halfspace(scaled), halfspace_search.fewest(scaled))


def test_triangles_beyond_32_bits():
    sample = np.random.default_rng(0).normal(size=(3000, 2))
    points = sample[:5] / 2
    for z, depth in zip(
        points, cloud(points).depth.simplicial("k", reference=cloud(sample)), strict=True
    ):
        turn = np.sort(np.arctan2(*(sample - z).T))
        ahead = np.searchsorted(np.r_[turn, turn + 2 * np.pi], turn + np.pi) - np.arange(1, 3001)
        close(depth, 1 - (ahead * (ahead - 1) // 2).sum() / comb(3000, 3))


@pytest.mark.parametrize("name", ["halfspace", "simplicial", "zonoid", "majority", "peeling"])
def test_mostly_dry_days_with_a_trace_of_drizzle(name):
    rng = np.random.default_rng(0)
    sample = np.c_[rng.integers(0, 30, 14), [0] * 8 + [1, *rng.integers(1, 9, 5) * 10**5]]
    depth = getattr(xdepth, name)(cloud(sample * [0.1, 1e-9]), "k")
    close(depth, getattr(oracles, name)(sample, sample), 1e-7)
