"""The envelope test against its definition."""

import numpy as np
import pytest
import xarray as xr
from scipy.stats import rankdata

from tests.support import close, curves, messy, nothing_computed


def oracle(curve, ensemble, alternative):
    pooled = np.vstack([curve, ensemble])[:, ~np.isnan(curve) & ~np.isnan(ensemble).all(axis=0)]
    low, m = rankdata(pooled, axis=0, nan_policy="omit"), (~np.isnan(pooled)).sum(axis=0)
    high = m + 1 - low
    ranks = ({"less": low, "greater": high}.get(alternative, np.minimum(low, high)) - 0.5) / m
    both = [(row[row == row], ranks[0, row == row]) for row in ranks if (row == row).any()]
    return np.mean([sorted(theirs) <= sorted(ours) for theirs, ours in both])


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize("gaps", [0, 0.03, 0.3])
def test_pvalues_with_ties_and_gaps(alternative, gaps):
    values = messy(np.random.default_rng(0), (60, 8), gaps)
    new, ensemble = values[:30] + np.sign(values[:30]), values[30:]
    found = curves(new).depth.envelope_test(
        "t", reference=curves(ensemble), alternative=alternative, level=0.2
    )
    close(found.pvalue, [oracle(curve, ensemble, alternative) for curve in new])
    assert found.reject.any() and not found.outside[~found.reject].any()


def test_the_level_is_exact_and_the_envelope_shows_every_rejection():
    values = np.random.default_rng(1).normal(size=(40, 30)).cumsum(axis=1)
    each = [
        curves(values)[i].depth.envelope_test(
            "t", reference=curves(np.delete(values, i, 0)), level=0.1
        )
        for i in range(40)
    ]
    assert sum(found.reject.item() for found in each) == 4
    close([found.pvalue for found in each], curves(values).depth.extreme_rank_length("t"))
    assert all(found.reject == found.outside.any() for found in each)


def test_problems_and_chunks(tmp_path):
    data = xr.DataArray(messy(np.random.default_rng(2), (2, 30, 6)), dims=("s", "run", "t"))
    data[1, 0] = np.nan
    found = data[:, 0].depth.envelope_test("t", reference=data[:, 1:], sample="run")
    assert found.pvalue[1].isnull() and not found.reject[1] and found.members[0] == 29
    chunked = data.chunk(run=7, t=4)
    with nothing_computed():
        lazy = chunked[:, 0].depth.envelope_test("t", reference=chunked[:, 1:], sample="run")
    xr.testing.assert_identical(lazy.compute(), found)
    found.to_netcdf(tmp_path / "envelope.nc")


@pytest.mark.parametrize("decimals", [0, 9])
def test_the_envelope_spans_all_but_the_most_extreme(decimals):
    values = np.random.default_rng(3).normal(size=(69, 4)).round(decimals)
    new, ensemble = (1.6 * values[:20]).round(decimals), values[20:]
    found = curves(new).depth.envelope_test("t", reference=curves(ensemble), level=0.2)
    assert found.reject.any() and not found.reject.all()
    for i, curve in enumerate(new):
        pooled = np.vstack([curve, ensemble])
        low = rankdata(pooled, axis=0)
        keys = [sorted(row) for row in np.minimum(low, 51 - low)]
        kept = pooled[[sum(other <= key for other in keys) > 10 for key in keys]]
        close([found.lower[i], found.upper[i]], [kept.min(axis=0), kept.max(axis=0)], 0)


def test_too_many_curves_against_too_many_members_are_refused():
    data = curves(np.broadcast_to(0.0, (200_000, 365)))
    with pytest.raises(ValueError, match="out of reach"):
        data.depth.envelope_test("t", reference=data)
