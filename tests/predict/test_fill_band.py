"""``fill_band`` holds its confidence, follows the errors' shape, and is drawn."""

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

import xdepth
from tests.predict.test_fill import dated, gaussian, holed
from tests.support import close, curves, real


def inside(band, truth):
    return (band.lower <= truth) & (truth <= band.upper)


def without_end(da, points=8):
    return da.where(da.t < da.t[-points])


@pytest.mark.parametrize("gappy", [False, True])
@pytest.mark.parametrize(("trials", "size"), [(50, 20), (2, 1000)])
def test_it_holds_whole_gaps_of_skewed_curves(trials, size, gappy):
    held = []
    for seed in range(trials):
        pool = np.exp(gaussian(size + 500, 16, seed) / 3)
        past, new = holed(pool[:size], 0.5 * gappy, seed=seed), pool[size:]
        band = without_end(new, 5).depth.fill_band("t", reference=past)
        held.append(inside(band, new).all("t").mean())
    assert 0.88 < np.mean(held) < 0.94


@pytest.mark.parametrize("pointwise", [False, True])
def test_it_holds_the_samples_own_gaps(pointwise):
    truth = gaussian(1000, 20)
    gappy = holed(truth, 1)
    band = gappy.depth.fill_band("t", confidence=0.8, pointwise=pointwise)
    held = inside(band, truth)
    assert 0.77 < (held.where(gappy.isnull()) if pointwise else held.all("t")).mean() < 0.84
    assert ((band.lower <= band.filled) & (band.filled <= band.upper)).all()
    xr.testing.assert_equal(band.upper.where(gappy.notnull()), gappy)
    xr.testing.assert_equal(band.filled, gappy.depth.fill("t"))


def test_it_follows_skew_and_each_curves_roughness():
    rng = np.random.default_rng(0)
    sizes = np.tile([1, 4], 300)[:, None]
    pool = curves(sizes * (rng.gamma(2, size=(600, 30)) - 2))
    band = (
        without_end(pool[500:]).depth.fill_band("t", reference=pool[:500]).isel(t=slice(-8, None))
    )
    width = (band.upper - band.lower).mean("t")
    assert 2.5 < width[1::2].mean() / width[::2].mean() < 5
    assert (band.upper - band.filled).mean() > 1.3 * (band.filled - band.lower).mean()


def test_a_small_sample_says_what_it_allows():
    gappy = holed(gaussian(9, 12))
    with pytest.raises(ValueError, match=r"9 other curves.*confidence=0\.888"):
        gappy.depth.fill_band("t")
    assert gappy.depth.fill_band("t", confidence=0.7).upper.notnull().all()


def test_a_forecast_of_real_demand_runs_forward():
    demand = real("spain_demand").demand[-500:, ::6].astype(float)
    past, errors, held = xdepth.Reference(demand[:400], "minute"), [], []
    for k in range(400, 500):
        days = demand[k - 7 : k + 1].copy()
        days[-1, 10:] = np.nan
        band = days.depth.fill_band("minute", reference=past).isel(day=-1)
        errors.append(abs(band.filled / demand[k] - 1)[10:].mean())
        held.append(inside(band, demand[k]).all())
    assert np.mean(errors) < 0.018
    assert np.mean(held) > 0.8


def test_the_plot_draws_the_band_of_the_emptiest_or_the_chosen_curve():
    gappy = dated(gaussian(30, 12))
    gappy[3, 2:4] = gappy[9, 6:] = np.nan
    drawn = gappy.depth.plot.fill("t", ax=Figure().add_subplot())
    assert drawn.ax.get_title() == "2024-01-10"
    xr.testing.assert_identical(drawn.result, gappy.depth.fill_band("t"))
    close(drawn.artists["filled"].get_ydata(), drawn.result.filled[9].where(gappy.t >= 5))
    heights = np.vstack([path.vertices for path in drawn.artists["band"].get_paths()])[:, 1]
    close(heights.max(), drawn.result.upper[9, 5:].max())
    chosen = gappy.depth.plot.fill("t", select={"curve": "2024-01-04"}, ax=Figure().add_subplot())
    assert chosen.ax.get_title() == "2024-01-04"
    with pytest.raises(ValueError, match="0 curves"):
        gappy.depth.plot.fill("t", select={"curve": slice("2030", None)})
