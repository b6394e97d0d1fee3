"""Input from pandas, pint, Arrow, CF files and other precisions."""

import dask.array
import numpy as np
import pandas as pd
import pint_xarray  # noqa: F401
import pytest
import xarray as xr
from sklearn.model_selection import cross_val_score

from tests.support import close, curves
from xdepth._engine import even_chunks
from xdepth._frame.align import index_of
from xdepth._frame.units import one_unit
from xdepth._frame.values import numeric
from xdepth.classify import MaxDepthClassifier

VALUES = np.random.default_rng(0).normal(size=(24, 5)).round(1)
T = [0, 1, 2, 5, 9]
DATA = curves(VALUES, T)
CLASSES = np.repeat(["low", "high"], 12)
APART = DATA + xr.DataArray(20.0 * (CLASSES == "high"), dims="curve")


@pytest.mark.parametrize(
    ("chunks", "even"),
    [((4, 3, 3), (4, 4, 2)), ((1, 0, 9), (9, 1)), ((4, 4, 2), (4, 4, 2)), ((10,), (10,))],
)
def test_even_chunks(chunks, even):
    array = dask.array.arange(10, chunks=(chunks,))
    result = even_chunks(array)
    assert result.chunks == (even,) and (result is array) == (chunks == even)
    close(result, np.arange(10))


def test_a_reference_without_indexes_is_matched_by_label():
    data = xr.concat([DATA, DATA + 1], pd.Index(["a", "b"], name="site"))
    reference = data.isel(t=[3, 1, 0, 4, 2], site=[1, 0]).drop_indexes(["t", "site"])
    wanted = data.depth.mbd("t", sample="curve")
    close(data.depth.mbd("t", sample="curve", reference=reference), wanted)
    close(data[0].depth.mbd("t", sample="curve", reference=reference), wanted[0])
    weights = xr.DataArray([1.0, 2, 3, 4, 9], {"t": T})
    wanted = DATA.depth.mbd("t", weights=weights)
    close(DATA.depth.mbd("t", weights=weights[::-1].drop_indexes("t")), wanted)
    close(DATA.depth.mbd("t", weights=weights[::-1].to_series()), wanted)


def test_a_classifier_matches_a_grid_without_an_index():
    model = MaxDepthClassifier(dim="t").fit(DATA.drop_indexes("t"), CLASSES)
    close(model.depths(DATA[:, ::-1].drop_indexes("t")), model.depths(DATA))


@pytest.mark.parametrize("name", [None, "curve", "id"])
@pytest.mark.parametrize(
    "labels",
    [np.arange(24), np.arange(2000, 2024), list("abcdefghijklmnopqrstuvwx")],
    ids=["rows", "years", "names"],
)
def test_a_series_is_matched_by_label(labels, name):
    data = APART.assign_coords(curve=labels)
    classes = pd.Series(CLASSES, pd.Index(labels, name=name)).sample(frac=1, random_state=0)
    model = MaxDepthClassifier(dim="t").fit(data, classes)
    assert model.predict(data).values.tolist() == CLASSES.tolist()
    assert model.score(data, classes) == 1
    with pytest.raises(ValueError, match="lacks labels"):
        model.fit(data, classes.iloc[1:])


def test_a_series_over_two_dimensions():
    rows = pd.MultiIndex.from_product([range(6), list("abcd")], names=["year", "site"])
    stacked = APART.assign_coords(xr.Coordinates.from_pandas_multiindex(rows, "curve"))
    classes = pd.Series(CLASSES, rows).iloc[::-1]
    for data in stacked, stacked.unstack():
        model = MaxDepthClassifier(dim="t").fit(data, classes)
        assert model.predict(APART).values.tolist() == CLASSES.tolist()


def test_a_series_of_groups_is_matched_by_label():
    data = DATA.assign_coords(curve=np.arange(2000, 2024), kind=("curve", np.arange(24) < 7))
    groups = data.kind.to_series().rename_axis(None).iloc[::-1]
    wanted = data.depth.rank_test("t", group="kind")
    close(data.depth.rank_test("t", group=groups).pvalue, wanted.pvalue)


def test_row_numbers_are_no_labels():
    model, classes = MaxDepthClassifier(dim="t"), pd.Series(CLASSES)
    data = APART.assign_coords(curve=np.arange(1, 25))
    close(cross_val_score(model, data, classes, cv=3, error_score="raise"), 1)
    with pytest.raises(ValueError, match="rename_axis"):
        model.fit(APART.assign_coords(curve=np.arange(24)[::-1]), classes)


SPELLINGS = [
    ["degC", "Celsius", "°C", "degree_Celsius", "degrees C", "deg_C", "℃", "C"],
    ["K", "kelvin", "Kelvin", "degK"],
    ["degF", "°F"],
    ["mm/day", "mm d-1", "millimeter / day", "mm.day^-1", "millimetres per day", "mm d⁻¹"],
    ["mm/h", "mm hr-1"],
    ["mm"],
    ["Mm"],
    ["m", "meters"],
    ["ms"],
    ["km"],
    ["m s-1", "m/s", "m s**-1"],
    ["kg m-2 s-1", "kg/m2/s", "kg/(m^2 s)", "kilogram / meter ** 2 / second"],
    ["hPa", "mbar", "millibars", "hectopascal"],
    ["Pa"],
    ["MW", "megawatt"],
    ["mW"],
    ["MWh", "megawatt_hour"],
    ["EUR/MWh", "€/MWh", "EUR MWh-1"],
    ["EUR/kWh"],
    ["kg/kg", "kg kg-1"],
    ["mol/mol"],
    ["1", "dimensionless"],
    ["1e-3", "0.001"],
    ["%", "percent"],
    ["1/(K)", "K-1"],
    ["degrees_north", "degree_N"],
    ["degrees_east"],
    ["days since 2000-01-01", "day since 2000-01-01"],
    ["days since 2001-01-01"],
    ["index [0, 1]"],
    ["index [0, 9]"],
]


def test_spellings_agree_and_units_differ():
    every = [(unit, spelling) for unit, row in enumerate(SPELLINGS) for spelling in row]
    assert not [(a, b) for i, a in every for j, b in every if one_unit(a, b) != (i == j)]


def test_quantities_in_other_units_are_refused():
    metres = DATA.pint.quantify("m")
    close(metres.depth.mbd("t", reference=DATA.assign_attrs(units="m")), DATA.depth.mbd("t"))
    assert metres.depth.deepest("t").pint.quantify().pint.units == metres.pint.units
    with pytest.raises(ValueError, match=r"'meter'.*'kilometer'"):
        metres.depth.mbd("t", reference=metres.pint.to("km"))
    with pytest.raises(ValueError, match=r"'second'.*'hour'"):
        DATA.pint.quantify(t="s").depth.mbd("t", reference=DATA.pint.quantify(t="h"))
    with pytest.raises(ValueError, match=r"'kilometer'.*'meter'"):
        MaxDepthClassifier(dim="t").fit(metres, CLASSES).predict(metres.pint.to("km"))


@pytest.mark.parametrize("sample", [None, "curve"])
def test_quantities_that_were_chunked_afterwards(sample):
    metres = DATA.expand_dims(site=2).pint.quantify("m")
    lazy = metres.copy(data=dask.array.from_array(metres.data, 5, asarray=False))
    with pytest.raises(ValueError, match=r"'meter'.*'kilometer'"):
        lazy.depth.mbd("t", sample=sample, reference=metres.pint.to("km"))
    found = lazy.depth.trimmed_mean("t", sample=sample)
    assert found.attrs["units"] == "meter"
    close(found, metres.depth.trimmed_mean("t", sample=sample))


def test_lazy_quantities_compute_and_keep_their_labels():
    data = DATA.assign_coords(height=("curve", np.arange(24.0)))
    data = data.chunk(10).pint.quantify("K", height="m", t="s")
    result = data.depth.pointwise("t").compute()
    close(result, DATA.depth.pointwise("t"))
    assert result.height.attrs["units"] == "meter" and data.height.pint.units == "meter"
    close(
        (data - data.depth.trimmed_mean("t").pint.quantify()).pint.dequantify(),
        DATA - DATA.depth.trimmed_mean("t"),
    )


def test_arrow_timestamps_have_their_spacing():
    times = pd.Timestamp("2000", tz="Europe/Rome") + pd.to_timedelta(T, "h")
    data = DATA.assign_coords(t=times.astype("timestamp[us, tz=Europe/Rome][pyarrow]"))
    assert index_of(data, "t").tolist() == times.tolist()
    close(data.depth.mbd("t"), DATA.depth.mbd("t"))


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_masked_blocks_are_unobserved(dtype):
    values = np.ma.masked_greater((10 * VALUES).astype(dtype), 8)
    lazy = dask.array.from_array(values, 10)
    data = DATA.copy()
    data.variable._data = lazy  # Left masked, as xarray 2025.7 leaves it.
    wanted = curves(values.astype(float).filled(np.nan), T)
    for given in data, xr.DataArray(lazy, DATA.coords, DATA.dims):
        close(numeric(given), wanted)
        close(given.depth.mbd("t"), wanted.depth.mbd("t"))


@pytest.mark.parametrize("decode", [True, "all"])
def test_cf_references_hold(decode, tmp_path):
    ds = xr.Dataset(
        {
            "tas": (("year", "t", "x"), VALUES.reshape(12, 5, 2), {"grid_mapping": "crs"}),
            "crs": ((), 0, {"grid_mapping_name": "transverse_mercator"}),
            "x_bnds": (("x", "side"), [[0, 2], [2, 4]]),
        },
        {"x": ("x", [1, 3], {"bounds": "x_bnds"})},
    )
    ds.to_netcdf(tmp_path / "in.nc")
    ds = xr.load_dataset(tmp_path / "in.nc", decode_coords=decode)
    results = (
        ds.depth.mbd("t", sample="year"),
        ds.set_coords("crs").tas.depth.boxplot("t", sample="year"),
    )
    for result in results:
        result.to_netcdf(tmp_path / "out.nc")
        saved = xr.load_dataset(tmp_path / "out.nc", decode_coords=False)
        assert saved.crs.attrs["grid_mapping_name"] and "bounds" not in saved.x.attrs
        assert all(saved[name].attrs["grid_mapping"] == "crs" for name in result.data_vars)
    assert "bounds" in ds.x.attrs | ds.x.encoding


def test_an_index_does_not_outlive_one_of_its_dimensions():
    class Raster(xr.Index):
        @classmethod
        def from_variables(cls, variables, *, options):
            return cls()

    data = DATA.assign_coords(curve=np.arange(24)).drop_indexes(["curve", "t"])
    result = data.set_xindex(["curve", "t"], Raster).depth.mbd("t")
    close(result.sel(curve=3), DATA.depth.mbd("t")[3])


@pytest.mark.parametrize("chunks", [None, 10])
@pytest.mark.parametrize("coarse", ["f4", "f2"])
def test_ties_hold_across_precisions(coarse, chunks):
    fine = DATA.chunk(chunks) if chunks else DATA
    wanted = DATA.depth.mbd("t")
    close(fine.depth.mbd("t", reference=fine.astype(coarse)), wanted)
    close(fine.astype(coarse).depth.mbd("t", reference=fine), wanted)


def test_returned_curves_keep_their_digits():
    close(DATA.depth.deepest("t", reference=DATA.astype("f4")), DATA.depth.deepest("t"), 0)


def test_rounding_spares_integers_and_huge_values():
    reference = curves(np.full((2, 1), 2**24, "f4"))
    close(curves([[2**24 + 1]]).depth.mhi("t", reference=reference), [1])
    close(curves([[2**24 + 1]]).depth.mei("t", reference=reference), [0])
    infinite = curves(np.array([[0], [np.inf]], "f4"))
    close(curves([[1e300]]).depth.mhi("t", reference=infinite), [0.5])


@pytest.mark.parametrize("method", ["mbd", "extremal"])
@pytest.mark.parametrize(("old", "new"), [("f4", "f8"), ("f8", "f4")])
def test_classifiers_keep_ties_across_precisions(old, new, method):
    model = MaxDepthClassifier(dim="t", method=method)
    others = xr.concat([DATA, DATA.copy(data=VALUES[:, ::-1])], "curve")
    wanted = model.fit(DATA, CLASSES).depths(others)
    model.fit(DATA.astype(old), CLASSES)
    close(model.depths(others.astype(new)), wanted)
    close(model.depths(others.values.astype(new)), wanted)


@pytest.mark.parametrize("zone", [None, "Europe/Rome"])
def test_arrow_timestamps_are_folded_and_gridded(zone):
    times = pd.date_range("2020-03-27", periods=120, freq="h", tz=zone, unit="us")
    plain = xr.DataArray(np.arange(120.0), {"time": times})
    kind = f"timestamp[us, tz={zone}][pyarrow]" if zone else "timestamp[us][pyarrow]"
    arrow = plain.assign_coords(time=times.astype(kind))
    xr.testing.assert_equal(*(da.depth.fold("time", period="day") for da in (arrow, plain)))
    xr.testing.assert_equal(*(da.depth.to_grid("time") for da in (arrow, plain)))
