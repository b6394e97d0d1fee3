"""Many independent problems: eager calls on blocks give the eager call's result."""

import pickle
from functools import partial

import dask
import numpy as np
import pytest
import xarray as xr

import xdepth
from tests import test_contract as contract
from tests.engine.test_plans import Held, counted_source, tasks
from tests.support import messy, nothing_computed
from xdepth._engine import plans, problems, reshaping
from xdepth._frame import maps_over_variables

LABELS = {"year": np.arange(1990, 2020), "day": np.arange(8), "y": [5, 3, 1], "x": list("abcd")}
MAPS = xr.DataArray(messy(np.random.default_rng(0), (30, 8, 3, 4), 0.1), LABELS, name="v")
POOLED = [name for name, (_, options) in contract.CASES.items() if "sample" in options]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(plans, "SMALL", 1)
    monkeypatch.setattr(plans, "SLAB", 1)


def agree(func, data, lazy_options=None, **options):
    with nothing_computed(), dask.config.set({"xdepth.memory": "100 kB"}):
        lazy = func(data.chunk(year=1), "day", sample="year", **options | (lazy_options or {}))
    assert tasks(*contract.variables(lazy).values())["box"] > 1
    wanted = func(data, "day", sample="year", **options)
    xr.testing.assert_allclose(lazy.compute(), wanted)
    assert lazy.attrs == wanted.attrs
    return lazy


@pytest.mark.parametrize("name", POOLED)
def test_every_function_runs_by_blocks_and_spares_one_never_observed(name):
    data = contract.source(name).copy()
    data[0] = np.nan
    lazy = contract.variables(contract.call(name, data.chunk(year=7)))
    assert tasks(*lazy.values())["box"] == 2
    contract.same(pickle.loads(pickle.dumps(lazy)).compute(), contract.call(name, data))


@pytest.mark.parametrize("name", POOLED)
def test_problems_too_large_for_a_block(name, monkeypatch):
    monkeypatch.setattr(problems, "too_large", lambda values: True)
    monkeypatch.setattr(plans, "SMALL", 1 << 19)
    with nothing_computed():
        lazy = contract.variables(contract.call(name, contract.source(name).chunk(year=11)))
    assert "box" not in tasks(*lazy.values())
    contract.same(lazy.compute(), contract.expected(name))


def test_labelled_arguments_are_split_by_label():
    reference = (MAPS[:20] + 0.3).isel(x=[2, 0, 3, 1], y=slice(None, None, -1))
    weights = (
        (
            abs(
                MAPS[0].fillna(
                    1,
                )
            )
            + 1
        )
        .drop_vars("year")
        .where(MAPS.x != "b", 0)
        .sortby("y")
    )
    new = MAPS.sel(x=["a", "b", "d"])
    agree(xdepth.depth_rank, new, reference=reference, weights=weights)
    agree(xdepth.mbd, new, {"reference": reference.chunk(year=3)}, reference=reference)
    agree(xdepth.mbd, new, reference=xdepth.Reference(reference, "day", sample="year"))
    agree(xdepth.mbd, new, {"weights": weights.chunk(x=1)}, weights=weights)
    agree(xdepth.trimmed_mean, new, method=partial(xdepth.mbd, weights=weights))


def test_weights_may_be_zero_in_a_whole_block():
    land = xr.ones_like(MAPS[0]).drop_vars("year").where(MAPS.y != 3, 0)
    agree(xdepth.mbd, MAPS, weights=land)


def test_computed_depths_and_lazy_labels():
    depths = MAPS.chunk(year=1).depth.extremal("day", sample="year")
    agree(xdepth.boxplot, MAPS, {"method": depths}, method=depths.compute())
    lazy = agree(xdepth.deepest, MAPS.assign_coords(tag=("year", np.arange(30.0) / 2)))
    assert lazy.year.chunks and lazy.tag.chunks
    data = MAPS.chunk(year=1)
    lazy = data.assign_coords(mean=data.mean(["day", "x", "y"])).depth.mbd("day", sample="year")
    assert "box" in tasks(lazy)
    xr.testing.assert_allclose(lazy.drop_vars("mean"), MAPS.depth.mbd("day", sample="year"))


def test_stacked_problems_and_components():
    agree(xdepth.mbd, MAPS.stack(cell=["y", "x"]))
    agree(xdepth.boxplot, MAPS, component="y")


def test_every_block_draws_as_the_eager_call_does():
    data, own, theirs = MAPS.fillna(0), np.random.default_rng(1), np.random.default_rng(1)
    lazy = agree(xdepth.random_projection, data, {"rng": own}, rng=theirs, directions=5)
    assert own.random() == theirs.random()
    xr.testing.assert_identical(lazy.compute(), lazy.compute())


def test_a_dimension_that_an_option_names_stays_whole():
    @maps_over_variables
    def anomaly(data, dim, *, sample, neighbours) -> xr.DataArray:
        return data - data.mean(neighbours)

    agree(anomaly, MAPS, neighbours="x")


def test_errors_in_options_come_at_the_call():
    with nothing_computed(), pytest.raises(ValueError, match="fraction"):
        MAPS.chunk(year=1).depth.central_region("day", sample="year", fraction=2)


def test_the_time_limit_is_that_of_the_call():
    lazy = MAPS.fillna(0).chunk(year=1).depth.band("day", sample="year")
    with dask.config.set({"xdepth.time_limit": 1e-12}):
        assert lazy.notnull().all()


def test_yearly_files_go_through_the_store_once(tmp_path):
    time = xr.date_range("2001", "2012-12-31")
    da = xr.DataArray(messy(np.random.default_rng(1), (len(time), 40), 0), dims=("time", "site"))
    da = da.assign_coords(time=time).rename("v")
    for year, part in da.groupby("time.year"):
        part.to_netcdf(tmp_path / f"{year}.nc")
    with xr.open_mfdataset(f"{tmp_path}/*.nc") as files, dask.config.set({"xdepth.memory": "1 MB"}):
        years = files.v.depth.fold("time")
        lazy = [years.depth.mbd("day", sample="year"), years.depth.mei("day", sample="year")]
        assert tasks(*lazy)["stored"] == 1
        xr.testing.assert_allclose(
            lazy[0].compute(), da.depth.fold("time").depth.mbd("day", sample="year")
        )


@pytest.mark.parametrize("order", [1, -1])
def test_fold_lets_go_of_large_chunks(order, monkeypatch):
    monkeypatch.setattr(reshaping, "_SMALL", 1)
    monkeypatch.setattr(reshaping, "_LARGE", 7 * 24 * 50 * 8)
    time = xr.date_range("2001-01-01", "2001-12-31 23:00", freq="h")[::order]
    values = messy(np.random.default_rng(2), (len(time), 50), 0.02)
    months = tuple(24 * time[time.is_month_start & (time.hour == 0)].days_in_month)
    lazy = counted_source(values, (months, -1))[0].rename(curve="time").assign_coords(time=time)
    days = lazy.depth.fold("time", period="day")
    with Held() as held:
        days.sum().compute(scheduler="sync")
    assert held.peak < 2.5 * values.nbytes / 12
    xr.testing.assert_identical(days.compute(), lazy.compute().depth.fold("time", period="day"))
