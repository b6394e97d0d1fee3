"""to_grid against numpy's and pandas' answers for one curve at a time."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.support import close, messy, nothing_computed, real, shared

NAN = np.nan


def points(x, y):
    return xr.DataArray(np.atleast_2d(y), {"x": (("curve", "p"), np.atleast_2d(x))}, ("curve", "p"))


def interpolated(x, y, grid, how="linear", max_gap=np.inf):
    means = pd.Series(y, x, float).dropna().groupby(level=0).mean()
    x, y, out = means.index.values, means.values, []
    for g in grid:
        i = np.searchsorted(x, g)
        if i < len(x) and x[i] == g:
            out.append(y[i])
        elif i in (0, len(x)) or x[i] - x[i - 1] > max_gap:
            out.append(NAN)
        else:
            nearest = y[i - 1] if g - x[i - 1] <= x[i] - g else y[i]
            rules = {"linear": np.interp(g, x, y), "previous": y[i - 1], "next": y[i]}
            out.append(rules.get(how, nearest))
    return out


def binned(x, y, grid, how):
    low, high = grid[0] - (grid[1] - grid[0]) / 2, grid[-1] + (grid[-1] - grid[-2]) / 2
    kept = (x >= low) & (x <= high) & ~np.isnan(y)
    nearest = len(grid) - 1 - abs(x[kept, None] - grid[::-1]).argmin(axis=1)
    result = pd.Series(y[kept]).groupby(nearest).agg(how)
    return result.reindex(range(len(grid)), fill_value=0 if how == "count" else NAN).values


def scattered(seed):
    rng = np.random.default_rng(seed)
    shape = (8, int(rng.choice([1, 5, 40])))
    x = np.round(messy(rng, shape) * 16) / 4
    x[0] = NAN
    grids = np.arange(-6, 6.0), np.unique(rng.integers(-40, 40, 30) / 4), 2.0 ** np.arange(-12, 4)
    return x, messy(rng, shape), grids[seed % 3]


@pytest.mark.parametrize("how", ["linear", "nearest", "previous", "next"])
def test_interpolation(how):
    for seed in range(9):
        x, y, grid = scattered(seed)
        for gap in None, 0, 1.25:
            result = points(x, y).depth.to_grid("p", x="x", grid=grid, how=how, max_gap=gap)
            limit = np.inf if gap is None else gap
            close(result, [interpolated(*xy, grid, how, limit) for xy in zip(x, y, strict=True)])


@pytest.mark.parametrize("how", ["mean", "median", "min", "max", "sum", "count"])
def test_binning(how):
    for seed in range(9):
        x, y, grid = scattered(seed)
        expected = np.array([binned(*xy, grid, how) for xy in zip(x, y, strict=True)])
        close(points(x, y).depth.to_grid("p", x="x", grid=grid, how=how), expected)
        close(points(x, y).depth.to_grid("p", x="x", grid=grid[::-1], how=how), expected[:, ::-1])
        if how not in ("sum", "count"):
            bridged = points(x, y).depth.to_grid("p", x="x", grid=grid, how=how, max_gap=2)
            close(bridged, [interpolated(grid, row, grid, max_gap=2) for row in expected])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_rounding_loses_no_end_and_opens_no_gap(dtype):
    x = (np.arange(1, 8) / 10).astype(dtype)
    da = points(x, np.arange(7.0))
    close(da.depth.to_grid("p", x="x", grid=np.arange(1, 8) * 0.1, max_gap=0), da)
    assert da.depth.to_grid("p", x="x", grid=np.linspace(0.1, 0.7, 31), max_gap=0.1).notnull().all()
    assert da.depth.to_grid("p", x="x").sel(x=0.3) == 2
    assert da.depth.to_grid("p", x="x", grid=[0.3]) == 2


def test_default_grids():
    levels = points([[30, 10, 20, NAN], [10, 20, 50, 30]], [[3, 1, 2, 0], [1, 2, 5, 3]])
    assert levels.depth.to_grid("p", x="x").x.values.tolist() == [10, 20, 30, 50]
    assert levels.depth.to_grid("p", x="x", grid=3).x.values.tolist() == [10, 30, 50]
    rng = np.random.default_rng(0)
    x = np.arange(50) * 0.23 + rng.random((900, 1))
    da = points(x, 2 * x)
    result = da.depth.to_grid("p", x="x")
    assert result.x.values.tolist() == [k / 5 for k in range(1, 62)]
    close(result.max("curve"), 2 * result.x)
    assert da.depth.to_grid("p", x="x", how="count").sum() == x.size
    x[0, 0] = 1e9
    assert points(x, x).depth.to_grid("p", x="x").sizes["x"] < 1000
    assert points([[1.0], [4.0]], [[1], [2]]).depth.to_grid("p", x="x").count() == 2


@pytest.mark.parametrize("how", ["linear", "nearest", "previous", "next", "mean"])
@pytest.mark.parametrize("max_gap", [None, 0.1])
def test_no_observation_vanishes(how, max_gap):
    rng = np.random.default_rng(0)
    x, y = rng.random((6, 12)) ** 3, np.where(rng.random((6, 12)) < 0.2, NAN, 0.0)
    bumps = xr.DataArray(y + np.eye(72).reshape(72, 6, 12), dims=("bump", "curve", "p"))
    at = xr.DataArray(x, dims=("curve", "p"), name="x")
    gridded = bumps.depth.to_grid("p", x=at, how=how, max_gap=max_gap)
    assert (gridded.max(("curve", "x"))[(y == 0).ravel()] > 0.01).all()
    both = xr.Dataset({"a": bumps[0], "b": bumps[0].fillna(0), "x": at})
    both = both.depth.to_grid("p", x="x", how=how, max_gap=max_gap)
    close(
        both.b, bumps[0].fillna(0).depth.to_grid("p", x=at, grid=both.x, how=how, max_gap=max_gap)
    )


def test_argo_levels_all_count():
    argo = real("5900865_prof")
    raised = argo.TEMP + 10 * xr.DataArray(np.eye(71), dims=("bump", "N_LEVELS"))
    change = (raised - argo.TEMP).depth.to_grid("N_LEVELS", x=argo.PRES).max("PRES")
    assert change[:, 1:-1].min() > 4.99 and change.min() > 0.1


def test_too_scattered_for_a_default_grid():
    x = np.random.default_rng(0).random((20_000, 3))
    with pytest.raises(ValueError, match="how='mean'"):
        points(x, x).depth.to_grid("p", x="x", how="previous")


def test_zones_are_kept():
    time = pd.date_range("2025-07-01", periods=72, freq="h", tz="Europe/Berlin")
    da = xr.DataArray(time.hour.values.astype(float), {"time": time}, "time")
    for grid in None, 72, time, list(time), time.tz_convert("UTC"):
        gridded = da.depth.to_grid("time", grid=grid)
        assert str(gridded.indexes["time"].tz) == "Europe/Berlin"
        close(gridded.depth.fold("time", period="day"), [range(24)] * 3)
    naive = da.assign_coords(time=time.tz_convert(None))
    close(naive.depth.to_grid("time", grid=time).depth.fold("time", period="day"), [range(24)] * 3)


def test_times():
    time = pd.to_datetime(["2020-01-01 00:10", "2020-01-01 01:10", "2020-01-01 06:00", None])
    da = xr.DataArray([10, 70, 360, 0], {"time": time})
    grid = pd.date_range("2020-01-01", periods=7, freq="h")
    expected = [NAN, 60, NAN, NAN, NAN, NAN, 360]
    result = da.depth.to_grid("time", grid=grid, max_gap="2h")
    close(result, expected)
    assert result.indexes["time"].equals(grid)
    aware = da.assign_coords(time=time.tz_localize("UTC").tz_convert("Asia/Tokyo"))
    close(aware.depth.to_grid("time", grid=grid.tz_localize("UTC"), max_gap="2h"), expected)
    spans = da.assign_coords(time=time - grid[0])
    close(
        spans.depth.to_grid("time", grid=grid - grid[0], max_gap=np.timedelta64(2, "h")), expected
    )
    assert da.depth.to_grid("time").indexes["time"].equals(time.dropna())
    seconds = np.arange(48) * 3700 + np.random.default_rng(0).integers(0, 3600, (9, 1))
    logged = points(np.datetime64("2020-01-01", "s") + seconds, seconds)
    assert (logged.depth.to_grid("p", x="x").x.diff("x") == np.timedelta64(1, "h")).all()


def test_labels_layout_and_saving(tmp_path):
    rng = np.random.default_rng(0)
    coords = {"site": list("abc"), "level": ("p", np.arange(9)), "lat": ("site", [1, 2, 3])}
    y = xr.DataArray(rng.random((3, 9, 2), "f4"), coords, ("site", "p", "k"), "t", {"units": "K"})
    x = xr.DataArray(rng.random((3, 9)), coords, ("site", "p"), "z", {"units": "m", "valid_max": 1})
    result = y.depth.to_grid("p", x=x, grid=7)
    assert (result.dims, result.dtype, result.name) == (("site", "z", "k"), "f4", "t")
    assert (result.attrs, result.z.attrs) == ({"units": "K"}, {"units": "m"})
    assert set(result.coords) == {"site", "lat", "z"}
    close(result[1, :, 0], interpolated(x[1].values, y[1, :, 0].values, result.z.values), 1e-6)
    xr.testing.assert_identical(y.T.depth.to_grid("p", x=x[::-1], grid=7).T, result)
    ds = xr.Dataset({"t": y, "z": x, "other": ("p", np.arange(9))})
    for given in "z", ds.z:
        xr.testing.assert_identical(ds.depth.to_grid("p", x=given, grid=7), result.to_dataset())
    result.to_netcdf(tmp_path / "a.nc")
    xr.testing.assert_identical(xr.load_dataarray(tmp_path / "a.nc"), result)


def test_a_grid_mapping_is_kept():
    ds = xr.Dataset({"t": ("p", [1, 2], {"grid_mapping": "crs"}), "z": ("p", [0, 1]), "crs": 0})
    assert "crs" in ds.depth.to_grid("p", x="z").coords


def test_fill_values_are_not_data():
    da = points([0, 1, 99999, 9.969209968386869e36, 2, 3], [0, -9, 5, 5, 9.969209968386869e36, 3])
    da.attrs["_FillValue"], da.x.attrs["_FillValue"] = -9, 99999
    close(da.depth.to_grid("p", x="x"), [[0, 1, 2, 3]])


@pytest.mark.parametrize("how", ["linear", "median"])
def test_lazy_and_tiled(how):
    rng = np.random.default_rng(0)
    da = points(messy(rng, (3000, 30)), messy(rng, (3000, 30)))
    options = {"x": "x", "grid": np.linspace(-2, 2, 50), "how": how}
    expected = da.depth.to_grid("p", **options)
    close(expected[-5:], da[-5:].depth.to_grid("p", **options))
    for chunks in {"curve": 700}, {"curve": 999, "p": 7}:
        with nothing_computed():
            lazy = da.chunk(chunks).depth.to_grid("p", **options)
        assert lazy.chunks
        xr.testing.assert_identical(lazy.compute(), expected)
    with nothing_computed(), pytest.raises(ValueError, match="grid="):
        da.chunk().depth.to_grid("p", x="x")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": None}, "no 'p' to use as x"),
        ({"x": np.arange(3)}, "must be a DataArray"),
        ({"x": xr.DataArray([1], dims="curve")}, "vary along 'p'"),
        ({"x": xr.DataArray([1, 2], dims="p")}, "length 3"),
        ({"x": xr.DataArray(list("abc"), dims="p")}, "text"),
        ({"x": xr.DataArray([NAN] * 3, dims="p")}, "finite"),
        ({"x": xr.DataArray([0, 1, np.inf], dims="p"), "grid": [0, 1]}, "infinite"),
        ({"grid": [0, 2, 1]}, "sorted"),
        ({"grid": 0.5}, "number of points"),
        ({"grid": 1}, "at least 2"),
        ({"grid": [1], "how": "max"}, "at least two"),
        ({"grid": pd.date_range("2020", periods=3)}, "numbers"),
        ({"max_gap": -1}, "zero or more"),
        ({"max_gap": "1h"}, "a number"),
        ({"max_gap": 1, "how": "sum"}, "Leave out"),
        ({"how": "cubic"}, "unknown"),
    ],
)
def test_errors(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        points([0, 1, 2], [0, 1, 2]).depth.to_grid("p", **{"x": "x"} | options)


def test_infinite_values():
    da = points([0, 1, 2], [0, np.inf, 2])
    close(da.depth.to_grid("p", x="x", how="max"), da)
    with pytest.raises(ValueError, match="infinite"):
        da.depth.to_grid("p", x="x")


def test_argo_and_carotids():
    argo = real("5900865_prof")
    profiles = argo[["TEMP", "PRES"]].depth.to_grid("N_LEVELS", x="PRES").TEMP
    assert profiles.dims == ("N_PROF", "PRES") and profiles.PRES.units == "decibar"
    x, y = argo.PRES.values[7].astype(float), argo.TEMP.values[7]
    close(profiles[7], interpolated(x, y, profiles.PRES.values), 1e-5)
    gridded = real("aneurisk65_gridded")
    ours = real("aneurisk65_ragged").depth.to_grid("point", x="abscissa", grid=gridded.abscissa)
    close(ours.tangent, gridded.tangent, 1e-4)


def test_a_maximum_keeps_price_peaks():
    table = pd.read_csv(shared("data/germany_price_load_2025.csv"), index_col=0, parse_dates=True)
    days = table.to_xarray().depth.fold("time_utc", period="day", tz="Europe/Berlin")
    peaks = days.price_eur_mwh.depth.to_grid("time_of_day", x=days.load_mw, how="max")
    close(peaks.max("load_mw"), days.price_eur_mwh.max("time_of_day"))
