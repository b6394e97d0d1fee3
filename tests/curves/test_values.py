"""Every depth against its peers' values and against its definition."""

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.curves import oracles
from tests.support import close, curves, messy, peer_values
from xdepth.depths.curves._kernels import projections

PEERS = [
    ("band", {}, "definition of band depth"),
    ("band", {}, "scikit-fda 0.10.1: BandDepth"),
    ("half_region", {}, ": HRD(X)"),
    ("extremal", {}, "definition of extremal depth"),
    ("linfinity", {}, "linfinity_depth"),
    ("extreme_rank_length", {}, "type=two_sided"),
    ("extreme_rank_length", {"side": "low"}, "type=one_sided_left"),
    ("extreme_rank_length", {"side": "high"}, "type=one_sided_right"),
]


def pick(outputs, text):
    (value,) = [value for key, value in outputs.items() if text in key]
    return value


@pytest.mark.parametrize("file", ["curves_continuous", "curves_ties"])
@pytest.mark.parametrize(("name", "options", "key"), PEERS)
def test_peers(file, name, options, key):
    given, outputs = peer_values(file)
    close(getattr(xdepth, name)(curves(given["X"]), "t", **options), pick(outputs, key), 1e-11)


@pytest.mark.parametrize("file", ["curves_query", "curves_query_ties"])
def test_band_of_new_curves(file):
    given, outputs = peer_values(file)
    depth = xdepth.band(curves(given["Q"]), "t", reference=curves(given["X"]))
    close(depth, pick(outputs, "definition of band depth"), 1e-11)


@pytest.mark.parametrize("file", ["cloud_2d", "cloud_3d", "cloud_4d", "cloud_lattice_2d"])
def test_spatial_of_clouds(file):
    given, outputs = peer_values(file)
    x, z = curves(given["X"]), curves(np.concatenate([given["X"], given["Q"]]))
    plain = "definition of spatial" if "lattice" in file else "spatial(Z, X, mah.estimate=none)"
    for gaps in None, "compare":
        close(xdepth.spatial(z, "t", reference=x, gaps=gaps), pick(outputs, plain), 1e-11)
    whitened = xdepth.spatial(z, "t", reference=x, standardize=True)
    close(whitened, pick(outputs, "spatial(Z, X, mah.estimate=moment)"), 1e-11)


@pytest.mark.parametrize(("marginal", "key"), [(None, "Half_ID"), ("simplicial", "Simpl_ID")])
def test_joint_infimal(marginal, key):
    given, outputs = peer_values("curves_bivariate")
    x, q = (xr.DataArray(given[name], dims=("curve", "t", "c")) for name in "XQ")
    close(
        x.depth.infimal("t", component="c", marginal=marginal), pick(outputs, "fd2(X, X")[key], 1e-7
    )
    new = q.depth.infimal("t", component="c", marginal=marginal, reference=x)
    close(new, pick(outputs, "fd2(Q, X")[key], 1e-7)


def test_joint_extremal():
    rng = np.random.default_rng(0)
    x = xr.DataArray(messy(rng, (15, 8, 2), 0.1), dims=("curve", "t", "c"))
    m = x.notnull().all("c").sum("curve")
    levels = (x.depth.halfspace("c", sample="curve") * m).round().values
    expected = [sum(oracles.votes(row, levels, m.values * 1.0)) for row in levels]
    close(x.depth.extremal("t", component="c"), expected)


def test_schuckers_table_3_3():
    """Curves with the table's distributions of levels, and so with its order."""
    x = np.array([
        [4, 1, 4, 1, 1, 3], [2, 2, 2, 2, 2, 2], [3, 3, 3, 3, 3, 4], [1, 8, 1, 4, 4, 5],
        [5, 4, 6, 7, 8, 1], [6, 5, 5, 5, 5, 6], [7, 6, 7, 6, 6, 7], [8, 7, 8, 8, 7, 8],
    ])  # fmt: skip
    table = [
        [0.5, 0.5, 0.67], [0, 1, 1], [0, 0, 0.83], [0.5, 0.5, 0.5],
        [0.33, 0.5, 0.67], [0, 0, 0.33], [0, 0.5, 1], [0.67, 1, 1],
    ]  # fmt: skip
    close(((8 - abs(2 * x - 9))[..., None] <= [1, 3, 5]).mean(axis=1), table, 0.005)
    depth = xdepth.extremal(curves(x), "t").values
    assert (np.argsort(depth) + 1).tolist() == [8, 1, 4, 5, 2, 7, 3, 6]
    close(np.sort(depth), np.arange(1, 9) / 8)


def samples(seed, n, points):
    """Rough, smooth and parallel curves, with more or fewer ties."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(n + 5, points))
    level = 3 * rng.normal(size=(n + 5, 1))
    x = [noise, noise.cumsum(axis=1), level + noise / 2, level * np.sin(np.arange(points) / 9)]
    x = x[seed % 4].round([0, 1, 9][seed % 3])
    return x[:n], x[n - 3 :]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("n", "points"), [(9, 1), (30, 3), (40, 70), (150, 12)])
def test_bands(seed, n, points):
    x, q = samples(seed, n, points)
    for values, reference in (x, None), (q, curves(x)):
        da = curves(values)
        close(da.depth.band("t", reference=reference), oracles.band(values, x))
        close(da.depth.half_region("t", reference=reference), oracles.half_region(values, x))
        if n <= 40 and len(values) < 40:
            close(da.depth.band("t", order=3, reference=reference), oracles.band(values, x, 3))


@pytest.mark.parametrize("seed", range(4))
def test_large_samples_are_cut_into_blocks(seed):
    x, _ = samples(seed, 1100, 20)
    da = curves(x)
    close(da.depth.half_region("t")[::20], oracles.half_region(x[::20], x))
    close(da.depth.extremal("t")[::20], da[::20].depth.extremal("t", reference=da))
    signs = np.sign(x - x[7])
    clash = (abs(signs) @ abs(signs).T + signs @ signs.T)[np.triu_indices(len(x), 1)]
    close(da[7:8].depth.band("t", reference=da), (clash == 0).mean())


def test_bands_of_many_curves():
    """Parallel curves have closed forms, which reach the wide codes and several bit blocks."""
    for n, order in (600, 3), (20_000, 2):
        x = curves(np.arange(n)[:, None] + np.zeros(2))
        some = x[[0, n // 3, n - 2]]
        close(
            some.depth.band("t", order=order, reference=x),
            some.depth.mbd("t", order=order, reference=x),
        )
        close(some.depth.half_region("t", reference=x), np.array([1, n // 3 + 1, 2]) / n)


@pytest.mark.parametrize(("seed", "gaps"), [(0, 0), (1, 0), (0, 0.3), (2, 0.3), (1, 0.7)])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("extremal", {}), ("extreme_rank_length", {}), ("extreme_rank_length", {"side": "high"}),
        ("infimal", {}), ("linfinity", {}), ("modal", {}), ("modal", {"bandwidth": 0.7}),
        ("spatial", {}),
    ],
)  # fmt: skip
def test_definitions(name, options, seed, gaps):
    rng = np.random.default_rng(seed)
    x, q = messy(rng, (11, 13), gaps), messy(rng, (4, 13), 0.3 * (seed > 0))
    x[1], x[2], q[0] = x[0], np.nan, x[3]
    w = rng.integers(0, 4, 13) / 10 if seed else np.ones(13)
    for values, reference in (x, None), (q, curves(x)):
        depth = getattr(xdepth, name)(
            curves(values), "t", reference=reference, weights=w, **options
        )
        expected = getattr(oracles, name)(values, x, w, **options)
        close(depth, expected, 1e-7 if name == "infimal" else 1e-11)


@pytest.mark.parametrize("gaps", [0, 0.4])
@pytest.mark.parametrize("reduce", ["mean", "min"])
def test_random_projection(reduce, gaps):
    rng = np.random.default_rng(1)
    t, w = np.sort(rng.random(20)), rng.random(20)
    x, q = rng.normal(size=(25, 20)), rng.normal(size=(6, 20))
    x[rng.random(x.shape) < gaps] = q[1, :9] = np.nan
    x[1], x[2], q[0] = x[0], np.nan, x[3]
    directions = projections.directions([t], 40, np.random.default_rng(7))
    for values, reference in (x, None), (q, curves(x, t)):
        depth = curves(values, t).depth.random_projection(
            "t", reduce=reduce, directions=40, rng=7, weights=w, reference=reference
        )
        close(depth, oracles.random_projection(values, x, w, directions, getattr(np, reduce)))


def test_directions_follow_the_real_grid():
    t = np.array([0, 0.01, 0.2, 1])
    directions = projections.directions([t], 20_000, np.random.default_rng(0))
    close(np.corrcoef(directions), np.exp(-5 * abs(t[:, None] - t)), 0.03)


def test_distances_survive_offsets_and_near_duplicates():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 12))
    x[1], x[3] = x[0] + 1e-9 * rng.normal(size=12), 1e9
    x += 288
    step = x[:6, None] - x
    d = np.sqrt((step**2).mean(axis=2))
    units = step / np.where(d > 0, d, 1)[..., None]
    close(
        xdepth.spatial(curves(x), "t")[:6],
        1 - np.sqrt((units.mean(axis=1) ** 2).mean(axis=1)),
        1e-9,
    )
    close(xdepth.modal(curves(x), "t", bandwidth=1)[:6], np.exp(-(d**2) / 2).mean(axis=1))
    close(xdepth.linfinity(curves(x), "t")[:6], 1 / (1 + abs(step).max(axis=2).mean(axis=1)))
