"""Weights of the sample's curves, against sums over every band."""

from itertools import combinations

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.core import oracles
from tests.support import close, curves, messy, nothing_computed, real


def at_point(x, column, w, method, estimator, order):
    seen = (column == column) & (w > 0)
    v, w = column[seen], w[seen]
    if x != x or len(v) < (order if (method, estimator) == ("mbd", "count") else 1):
        return np.nan
    if (method, estimator) == ("mbd", "count"):
        sets = [np.array(list(combinations(range(len(v)), j))) for j in range(2, order + 1)]
        inside = [(v[s].min(axis=1) <= x) & (x <= v[s].max(axis=1)) for s in sets]
        return sum(
            np.average(i, weights=w[s].prod(axis=1)) for i, s in zip(inside, sets, strict=True)
        )
    low, high = np.average(v <= x, weights=w), np.average(v >= x, weights=w)
    return {
        "mbd": sum(1 - low**j - (1 - low) ** j for j in range(2, order + 1)),
        "integrated": min(low, high),
        "fraiman_muniz": 1 - abs(0.5 - low),
        "total_variation": low * (1 - low),
        "mei": 1 - low if estimator == "ecdf" else high,
        "mhi": max(low - 1 / len(v), 0) if estimator == "ecdf" else low,
    }[method]


def oracle(x, sample, w, method="mbd", estimator="count", order=2, phi=lambda q: q):
    seen = sample == sample
    q = w @ seen / w[seen.any(axis=1)].sum()
    at = [
        [at_point(v, sample[:, t], w, method, estimator, order) for t, v in enumerate(r)] for r in x
    ]
    weight = np.array([phi(share) for share in q]) * ~np.isnan(at)
    return np.nansum(at * weight, axis=1) / weight.sum(axis=1)


CASES = [(name, {}) for name in oracles.METHODS]
CASES += [("mbd", {"order": 3}), ("mbd", {"estimator": "ecdf"}), ("mhi", {"estimator": "ecdf"})]


@pytest.mark.parametrize(("name", "options"), CASES)
def test_ties_gaps_references_and_chunks(name, options):
    rng = np.random.default_rng(0)
    x, new, w = messy(rng, (11, 6)), messy(rng, (4, 6)), rng.random(11) ** 4
    depth = lambda data, **more: getattr(xdepth, name)(data, "t", **options, **more)  # noqa: E731
    for weights in w, w * (np.arange(11) != 3):
        expected = oracle(x, x, weights, name, **options)
        close(depth(curves(x), sample_weights=1e9 * weights), expected)
        with nothing_computed():
            lazy = xr.DataArray(weights, dims="curve").chunk(4)
            lazy = depth(curves(x).chunk(curve=4), sample_weights=lazy)
        close(lazy, expected)
        for reference in curves(x), curves(x).chunk(t=2), xdepth.Reference(curves(x), "t"):
            found = depth(curves(new), reference=reference, sample_weights=weights)
            close(found, oracle(new, x, weights, name, **options))
    close(depth(curves(x), sample_weights=np.full(11, 0.3)), depth(curves(x)))


def test_a_large_reference_a_dominant_weight_and_coverage():
    rng = np.random.default_rng(1)
    x, new, w = messy(rng, (150, 4)), messy(rng, (3, 4), 0), rng.random(150)
    x[:, 0], w[0] = rng.integers(3, size=150), 1e12
    for options, phi in ({}, float), ({"min_coverage": 0.3}, lambda q: max(q - 0.3, 0)):
        found = curves(new).depth.mbd("t", reference=curves(x), sample_weights=w, **options)
        close(found, oracle(new, x, w, phi=phi))
    w[0] = 0.1
    close(
        curves(x).depth.mbd("t", sample_weights=w, min_coverage=1),
        curves(x[:, :1]).depth.mbd("t", sample_weights=w),
    )


def test_summaries_count_weight_as_copies():
    rng = np.random.default_rng(2)
    da, times = curves(messy(rng, (12, 30), 0.1)), rng.integers(0, 4, 12)
    copies, options = da[np.repeat(np.arange(12), times)], {"method": "integrated"}
    for data in da, da.chunk(curve=5):
        for name in "deepest", "trimmed_mean":
            found = getattr(xdepth, name)(data, "t", sample_weights=times, **options)
            close(found, getattr(xdepth, name)(copies, "t", **options))
        found = data.depth.central_region("t", sample_weights=times, **options)
        expected = copies.depth.central_region("t", **options)
        close(found.upper, expected.upper)
        close(np.repeat(found.central.values, times), expected.central)
        assert not found.central[times == 0].any()
        ranks = data.depth.depth_rank("t", sample_weights=times, **options)
        close(np.repeat(ranks.values, times), copies.depth.depth_rank("t", **options))


def test_wrong_weights_name_their_curves():
    da = curves(np.eye(3)).assign_coords(curve=["a", "b", "c"])
    with pytest.raises(ValueError, match="curve=b, curve=c"):
        da.depth.mbd("t", sample_weights=[1, -1, np.nan])
    with pytest.raises(ValueError, match="whole curves"):
        da.depth.mbd("t", sample_weights=da)
    with pytest.raises(TypeError, match="sample_weights"):
        da.depth.deepest("t", method="modal", sample_weights=[1, 2, 3])


def test_each_climate_model_has_one_vote():
    runs = real("cmip5_tas_global_mon").tas.sel(scen="rcp85").dropna("time", how="all")
    count = runs.notnull().any("time").sum("run")
    votes = (1 / count).where(count > 0, 0)
    central = runs.depth.central_region("time", sample_weights=votes).central
    assert 0.5 <= (central * votes).sum() / (count > 0).sum() < 0.53
    assert (central * votes).sum("run").max() <= 1 + 1e-12
