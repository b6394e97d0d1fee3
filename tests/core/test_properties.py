"""Seeded random inputs against the oracles, and the invariances that depths promise."""

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.core import oracles
from tests.support import close, curves, messy, nothing_computed
from xdepth._engine import eager

DEPTHS = [*oracles.METHODS, "modified_half_region"]


@pytest.fixture(params=["one tile", "many tiles"])
def tiling(request, monkeypatch):
    if request.param == "many tiles":
        monkeypatch.setattr(eager, "TILE", 20)


@pytest.mark.parametrize("method", DEPTHS)
@pytest.mark.parametrize("seed", range(4))
def test_oracle(method, seed, tiling):
    rng = np.random.default_rng(seed)
    x, other = (messy(rng, (rng.integers(3, 9), 7), gaps=seed / 6) for _ in range(2))
    x[0] = np.nan
    weights = rng.random(7)
    for options in [{}] if method == "integrated" else [{}, {"estimator": "ecdf"}]:
        depth = getattr(curves(x).depth, method)
        close(depth("t", **options), oracles.depth(x, None, method, **options))
        options |= {"weights": weights, "phi": np.sqrt}
        close(
            depth("t", reference=curves(other), **options),
            oracles.depth(x, other, method, **options),
        )


@pytest.mark.parametrize("method", oracles.METHODS)
def test_pointwise(method, tiling):
    x = messy(np.random.default_rng(1), (6, 12), gaps=0.5)
    close(curves(x).T.depth.pointwise("t", method=method).T, oracles.pointwise(x, x, method))


@pytest.mark.parametrize("estimator", ["count", "ecdf"])
@pytest.mark.parametrize("order", [3, 5])
def test_higher_orders(order, estimator):
    x = messy(np.random.default_rng(order), (7, 9), gaps=0.3)
    options = {"order": order, "estimator": estimator}
    close(curves(x).depth.mbd("t", **options), oracles.depth(x, **options))


@pytest.mark.parametrize("least", [0, 0.5, 0.75, 1])
def test_min_coverage_ignores_curves_never_observed(least):
    x = messy(np.random.default_rng(2), (9, 14))
    x[:, 0], x[3] = np.arange(9), np.nan
    phi = (lambda q: q == 1) if least == 1 else (lambda q: max(q - least, 0))
    depth = curves(x).depth.mbd("t", min_coverage=least)
    close(depth, oracles.depth(x, phi=phi))
    close(np.delete(depth.values, 3), curves(np.delete(x, 3, 0)).depth.mbd("t", min_coverage=least))


@pytest.mark.parametrize("method", DEPTHS)
def test_invariances(method):
    rng = np.random.default_rng(3)
    da = curves(messy(rng, (30, 20)), np.cumsum(rng.random(20)))
    depth = getattr(xdepth, method)
    expected = depth(da, "t")
    rows = rng.permutation(30)
    close(depth(da[rows, rng.permutation(20)], "t"), expected[rows])
    close(depth(np.exp(da) + da.t, "t"), expected)
    close(depth(da, "t", reference=da[::-1, ::-1]), expected)
    if method in ("mbd", "integrated", "modified_half_region"):
        close(depth(-da, "t"), expected)


@pytest.mark.parametrize("seed", range(24))
def test_any_roles_order_and_chunks(seed, tiling):
    rng = np.random.default_rng(seed)
    sizes = dict(zip("abcde", rng.integers(2, 4, 5), strict=True))
    da = xr.DataArray(messy(rng, tuple(sizes.values())), {d: range(n) for d, n in sizes.items()})
    names = [str(name) for name in rng.permutation(list(sizes))]
    first, second = rng.integers(1, 3), rng.integers(3, 6)
    grid, sample, batch = names[:first], names[first:second], names[second:]
    reference = da.copy(data=messy(rng, da.shape)) if seed % 2 else None

    def flat(array):
        shape = [int(np.prod([sizes[d] for d in group])) for group in (batch, sample, grid)]
        return array.transpose(*batch, *sample, *grid).values.reshape(shape)

    phi = {"phi": np.square} if seed % 3 == 0 else {}
    pairs = zip(flat(da), flat(da if reference is None else reference), strict=True)
    expected = [oracles.depth(x, other, **phi) for x, other in pairs]
    result = da.depth.mbd(grid, sample=sample, reference=reference, **phi)
    assert result.dims == tuple(d for d in da.dims if d not in grid)
    close(result.transpose(*batch, *sample).values.ravel(), np.ravel(expected))

    def chunked(array):
        return array.chunk({d: int(rng.integers(1, 4)) for d in sizes})

    lazy_data = da if seed % 6 == 1 else chunked(da)
    lazy_reference = reference if seed % 6 in (0, 2, 3, 4) else chunked(reference)
    for name, options in ("mbd", phi), ("mei", {"weights": "std"}), ("pointwise", {}):
        depth = getattr(xdepth, name)
        with nothing_computed():
            lazy = depth(lazy_data, grid, sample=sample, reference=lazy_reference, **options)
        assert lazy.chunks is not None
        xr.testing.assert_allclose(
            lazy, depth(da, grid, sample=sample, reference=reference, **options), rtol=1e-13
        )
    close(chunked(da).depth.coverage(grid), da.notnull().mean(grid))
