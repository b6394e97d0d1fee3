"""What must not change the verdicts, and what is refused."""

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import close, curves, nothing_computed
from xdepth.detect.default._kernels import departures


@pytest.fixture(scope="module")
def da():
    return xdepth.datasets.station_network(3, 25, faults=6).isel(day=slice(0, None, 3))


@pytest.fixture(scope="module")
def found(da):
    return da.depth.outliers("day", sample="year")


@pytest.fixture(scope="module")
def pair(da):
    other = xdepth.datasets.station_network(3, 25, faults=0, rng=1).sel(day=da.day)
    return xr.concat([da, da.copy(data=0.8 * da.values + 0.4 * other.values)], "part")


def same(actual, expected):
    actual = actual.transpose(*expected.score.dims, ...)
    close(actual.score, expected.score, 1e-6)
    assert (actual.kind.values == expected.kind.values).all()
    assert (actual.outlier.values == expected.outlier.values).all()


def test_the_result_is_consistent_and_labelled(da, found):
    assert found.outlier.dims == ("station", "year")
    assert found.outlier.dtype == bool
    assert found.outlier.sum() >= 4
    assert (found.outlier == (found.score > 1)).all()
    assert (found.outlier == (found.kind != "")).all()
    assert (found.score.isnull() == da.isnull().all("day")).all()
    assert {"altitude", "planted"} <= set(found.coords)
    assert found.attrs["level"] == 0.005


@pytest.mark.parametrize(("factor", "offset"), [(1.8, 32), (-1, 0), (1e-20, 0), (1e200, 0)])
def test_units(da, found, factor, offset):
    same((factor * da + offset).depth.outliers("day", sample="year"), found)


def test_order_of_dimensions_curves_and_points(da, found):
    rng = np.random.default_rng(0)
    for day in (slice(None, None, -1), rng.permutation(da.sizes["day"])):
        mixed = da.isel(day=day, year=rng.permutation(25)).transpose("day", "year", "station")
        same(mixed.depth.outliers("day", sample="year").sortby("year"), found)


def test_order_of_a_maps_dimensions(da):
    maps = da.depth.outliers(("station", "day"))
    same(da.transpose("day", "year", "station").depth.outliers(("station", "day")), maps)


def test_problems_are_independent_and_empty_curves_change_nothing(da, found):
    padded = da.isel(station=1).reindex(year=np.arange(1980, 2025))
    same(padded.depth.outliers("day").sel(year=da.year), found.isel(station=1))


def test_points_without_weight_do_not_count(da):
    weights = (da.day < 200).astype(float)
    spoilt = da.where(da.day < 200, da * da.year % 7)
    same(*(x.depth.outliers("day", sample="year", weights=weights) for x in (da, spoilt)))


def test_a_reference_judges_each_curve_alone(da, found):
    same(da.depth.outliers("day", sample="year", reference=da), found)
    for year in (2020, [2003, 2020]):
        alone = da.sel(year=year).depth.outliers("day", sample="year", reference=da)
        same(alone, found.sel(year=year))


@pytest.mark.parametrize("chunks", [{"year": 9}, {"day": 50, "station": 2}])
def test_chunks(da, found, chunks):
    with nothing_computed():
        lazy = da.chunk(chunks).depth.outliers("day", sample="year")
    assert all(variable.chunks for variable in lazy.values())
    same(lazy.compute(), found)


def test_joint_curves_with_chunks_references_and_gaps(pair):
    options = {"sample": "year", "component": "part"}
    found = pair.depth.outliers("day", **options)
    assert found.score.dims == ("station", "year")
    with nothing_computed():
        chunked = pair.chunk(year=13, part=1)
        lazy = chunked.depth.outliers("day", reference=chunked, **options)
    same(lazy.compute(), found)
    same(pair.where(pair.notnull().all("part")).depth.outliers("day", **options), found)
    same(pair[::-1].T.depth.outliers("day", **options), found)


def test_collinear_and_constant_components(da, found):
    gross = found.score > 2
    for other in (2 * da + 1, 0 * da):
        joint = xr.concat([da, other], "part").depth.outliers(
            "day", sample="year", component="part"
        )
        assert joint.outlier.values[gross].all()
        assert not (joint.outlier & ~found.outlier).any()


def test_saving_and_the_input_is_kept(da, found, tmp_path):
    before = da.copy(deep=True)
    da.depth.outliers("day", sample="year").to_netcdf(tmp_path / "found.nc")
    same(xr.load_dataset(tmp_path / "found.nc"), found)
    xr.testing.assert_identical(da, before)


def test_too_few_observed_curves_are_not_judged():
    values = np.random.default_rng(0).normal(size=(8, 30))
    for observed in (4, 1, 0):
        values[observed:] = np.nan
        found = curves(values).depth.outliers("t")
        assert found.score.isnull().all()
        assert not found.outlier.any()


def test_a_member_is_measured_against_the_others_alone():
    rng = np.random.default_rng(0)
    values, prior = rng.normal(size=(9, 6)), rng.uniform(1, 2, 6)
    model = np.array([[9] * 6, values.mean(0), 9 * values.var(0), prior, [1] * 6])
    z = values[0].copy()
    departures.standardise(z, model, 1.0, np.empty(6))
    others = values[1:]
    variance = (8 * others.var(0) + prior) / (7 + departures.BORROWED)
    close(z, (values[0] - others.mean(0)) / np.sqrt(variance * (1 + 1 / 8)))


def test_errors(da, pair):
    for level in (0, 5, "0.01", np.nan):
        with pytest.raises(ValueError, match="level"):
            da.depth.outliers("day", level=level)
    with pytest.raises(ValueError, match="at least 5"):
        da.depth.outliers("day", sample="station")
    infinite = da.where(da.day != 4, np.inf)
    for data, reference in ((infinite, None), (infinite, da), (da, infinite)):
        with pytest.raises(ValueError, match="infinite"):
            data.depth.outliers("day", reference=reference)
    with pytest.raises(ValueError, match="measures one component"):
        pair.depth.outliers("day", component="part", weights="std")
