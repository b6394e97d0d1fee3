"""``prediction_band`` holds its confidence, and is no wider than it must be."""

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

import xdepth
from tests.support import close


def curves(kind, *shape, seed=0):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=shape)
    wave = np.sin(np.linspace(0, np.pi, shape[-1]))
    values = {
        "noise": 9 * wave + noise,
        "walk": noise.cumsum(axis=-1),
        "skewed": np.exp(0.15 * noise.cumsum(axis=-1)),
        "solar": (wave - 0.5).clip(0) * rng.beta(2, 2, (*shape[:-1], 1)) * np.exp(0.1 * noise),
    }[kind]
    return xr.DataArray(values, dims=("trial", "curve", "t")[-len(shape) :])


def with_gaps(data, kind):
    rng, t = np.random.default_rng(5), np.arange(data.shape[-1])
    if kind == "scattered":
        return data.where(rng.random(data.shape) > 0.3)
    starts = rng.integers(0, t.size, (*data.shape[:-1], 1))
    return data.where((t - starts) % t.size >= 0.4 * t.size) if kind == "stretches" else data


@pytest.mark.parametrize("gaps", ["none", "scattered", "stretches"])
@pytest.mark.parametrize("kind", ["noise", "walk", "skewed", "solar"])
@pytest.mark.parametrize(("trials", "size"), [(120, 20), (4, 1000)])
def test_holds_whole_new_curves(trials, size, kind, gaps):
    past = with_gaps(curves(kind, trials, size, 30), gaps)
    new = curves(kind, trials, 1000 if size > 20 else 100, 30, seed=1)
    found = new.depth.prediction_band("t", reference=past, sample="curve")
    outside = ((new < found.lower) | (new > found.upper)).any("t")
    assert (found.outside == outside).all()
    assert 0.87 < 1 - outside.mean() < 0.94


def test_pointwise_holds_at_each_point():
    new, past = curves("skewed", 4000, 30, seed=1), curves("skewed", 2000, 30)
    found = past.depth.prediction_band("t", confidence=0.8, pointwise=True)
    assert abs(((new >= found.lower) & (new <= found.upper)).mean("curve") - 0.8).max() < 0.04


def test_follows_skew_and_beats_a_split_band():
    past = curves("skewed", 60, 20, 30)
    found = past.depth.prediction_band("t", sample="curve")
    fit, held = past[:, :10], past[:, 10:]
    spread = fit.std("curve")
    split = 2 * spread * (abs(held - fit.mean("curve")) / spread).max(("t", "curve"))
    assert (found.upper - found.lower).mean() < 0.85 * split.mean()
    last = curves("skewed", 2000, 30).depth.prediction_band("t").isel(t=-1)
    assert last.upper - 1 > 2 * (1 - last.lower)


def test_bounds_constants_and_wild_values():
    solar = curves("solar", 100, 30).depth.prediction_band("t")
    assert solar.lower.min() == 0
    still = xr.DataArray(np.tile([0.1, 0.7, 0.3], (12, 1)), dims=("curve", "t"))
    assert not still.depth.prediction_band("t", reference=still).outside.any()
    close(still.depth.prediction_band("t").upper, still[0])
    past = curves("noise", 200, 30)
    wanted = past.depth.prediction_band("t")
    past[7, 3:9] = -1e12
    xr.testing.assert_allclose(past.depth.prediction_band("t"), wanted, rtol=0, atol=0.3)


def test_units_order_and_unobserved_points_change_nothing():
    past = with_gaps(curves("noise", 300, 30), "stretches").assign_coords(t=np.arange(30))
    wanted = past.depth.prediction_band("t")
    other = (past[::-1] * 1e-9 + 1e-6).reindex(t=np.arange(60) / 2)
    found = other.depth.prediction_band("t")
    assert found.lower[1::2].isnull().all()
    xr.testing.assert_allclose((found.sel(t=past.t) - 1e-6) * 1e9, wanted)


def test_components_and_maps_are_held_whole():
    values = np.random.default_rng(0).normal(size=(3000, 2, 6, 5)) * [[[1]], [[1e4]]]
    maps = xr.DataArray(values, dims=("run", "part", "y", "x"))
    maps[:, :, :2, :2] = np.nan
    normal = xdepth.Reference(maps[:600], ("y", "x"), component="part")
    found = maps[600:].depth.prediction_band(("y", "x"), reference=normal)
    assert 0.07 < found.outside.mean() < 0.13
    assert (found.upper.isnull() == maps[0].isnull()).all()
    assert 2.5 < found.upper[0].mean() < 4


def test_a_small_sample_says_what_it_allows():
    past = curves("noise", 2, 12, 5)
    with pytest.raises(ValueError, match=r"confidence=0\.923 or less"):
        past[0].depth.prediction_band("t", confidence=0.95)
    past[0, 4:] = np.nan
    with pytest.raises(ValueError, match=r"has 4\. Use confidence=0\.8 "):
        past[0].depth.prediction_band("t")
    found = past.depth.prediction_band("t", sample="curve")
    assert found.upper.notnull().all("t").values.tolist() == [False, True]
    with pytest.raises(ValueError, match="between 0 and 1"):
        past.depth.prediction_band("t", confidence=90)


def test_the_plot_names_the_curves_that_leave():
    past, new = (
        curves("noise", 99, 30),
        0.1 * curves("walk", 3, 30) + curves("noise", 99, 30).mean("curve"),
    )
    new[1, 4] += 30
    drawn = new.assign_coords(curve=list("abc")).depth.plot.prediction_band(
        "t", reference=past, ax=Figure().add_subplot()
    )
    assert [line.get_label() for line in drawn.artists["outside"]] == ["b"]
    close(drawn.artists["limits"][1].get_ydata(), drawn.result.upper)
