"""Every public method keeps the promises of docs/keywords.md, or refuses clearly."""

import inspect
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import pint
import pint_xarray  # noqa: F401
import pytest
import xarray as xr
import xproj  # noqa: F401
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from skfda.representation.basis import MonomialBasis

import xdepth
from tests.support import close, nothing_computed
from xdepth._engine import plans
from xdepth._frame.units import one_unit

SITES, YEARS = ["a", "b"], np.arange(2000, 2030)


def labelled(values, **last):
    da = xr.DataArray(
        values, {"site": SITES, "year": YEARS, **last}, name="x", attrs={"units": "K"}
    )
    return da.assign_coords(height=("site", [5, 900]))


@cache
def given(kind):
    """An input of each kind, with the dimension that the method works along."""
    rng = np.random.default_rng(0)
    if kind in ("complete", "curves"):
        values = rng.normal(size=(2, 30, 12)).cumsum(axis=-1).round(1)
        values[0, 3] += 20
        if kind == "curves":
            values[rng.random(values.shape) < 0.1] = np.nan
        return labelled(values, t=np.arange(12) / 2), "t"
    if kind == "joint":
        values = rng.normal(size=(2, 30, 6, 2)).round(2)
        return labelled(values, t=np.arange(6), part=["u", "v"]), "t"
    if kind == "cloud":
        return labelled(rng.standard_t(4, size=(2, 30, 2)).round(2), axis=["u", "v"]), "axis"
    if kind == "maps":
        values = rng.normal(size=(2, 30, 4, 5)).cumsum(axis=-1).round(1)
        return labelled(values, lat=np.arange(4), lon=np.arange(5)), ("lat", "lon")
    if kind == "days":
        return labelled(rng.normal(size=(2, 30, 366)).round(1), day=np.arange(1, 367)), "day"
    if kind == "densities":
        return given("days")[0].depth.densities("day", support=(-5, 5), knots=2), "value"
    return labelled(
        rng.normal(size=(2, 30, 40)), time=pd.date_range("2000-12-10", periods=40)
    ), "time"


def each(kind, names, **options):
    return dict.fromkeys(names.split(), (kind, options))


YEARLY = {"sample": "year"}
BASELINE = given("curves")[0].isel(year=slice(5, None)).rename(year="member")
CASES = {
    **each("curves", "mbd integrated fraiman_muniz total_variation mei mhi pointwise", **YEARLY),
    **each("curves", "modified_half_region shape_variation extremal extreme_rank_length", **YEARLY),
    **each("curves", "expected fill fill_band", **YEARLY),
    **each("curves", "infimal linfinity modal coverage", **YEARLY),
    **each("curves", "random_projection", directions=20, **YEARLY),
    **each("curves", "deepest central_region trimmed_mean depth_rank scale_curve", **YEARLY),
    **each("curves", "outliers boxplot outliergram magnitude_shape tvd_outliers muod", **YEARLY),
    **each("curves", "control_chart envelope_test", reference=BASELINE, sample="member"),
    **each("curves", "rank_test", group=xr.DataArray(YEARS % 2, {"year": YEARS}), **YEARLY),
    **each("curves", "prediction_band analogues", **YEARLY),
    **each("curves", "rarity", **YEARLY),
    **each("curves", "changepoints", along="year"),
    **each("curves", "inclusion", isovalue=0.1, **YEARLY),
    **each("curves", "representatives", n=3, **YEARLY),
    **each("curves", "to_grid", grid=[0.25, 1.0, 3.0]),
    **each("complete", "band half_region", **YEARLY),
    **each("joint", "simplicial_band", component="part", **YEARLY),
    **each("cloud", "halfspace simplicial spatial zonoid mahalanobis projection oja lp", **YEARLY),
    **each("cloud", "majority peeling likelihood weighted_halfspace bagplot hill ics", **YEARLY),
    **each("cloud", "ics_outliers", simulations=50, **YEARLY),
    **each("days", "densities", support=(-5, 5)),
    **each("densities", "clr inverse_clr quantile_function log_quantile_density"),
    **each("densities", "bayes_mean", **YEARLY),
    **each("densities", "density_trend"),
    **each("series", "fold"),
}
#: They return scikit-fda's objects: each one's options, and the attribute that holds the values.
CONVERSIONS = {
    "to_fdatagrid": ({}, "data_matrix"),
    "to_fdatairregular": ({}, "values"),
    "to_fdatabasis": ({"basis": MonomialBasis(domain_range=(0, 5.5), n_basis=3)}, "coefficients"),
}
#: They only move values of any type back, and are tested with what they undo.
INVERSES = {"unfold"}
PLOTS = {
    **each("curves", "prediction_band fill"),
    **each("curves", "rainbow boxplot outliers outliergram magnitude_shape scale_curve hill"),
    **each("curves", "control_chart envelope_test", reference=BASELINE[0]),
    **each("curves", "dd", group=xr.DataArray(YEARS % 2, {"year": YEARS})),
    **each("cloud", "bagplot contours"),
    **each("densities", "densities slope_densities"),
    **each("maps", "contour_boxplot", isovalue=0.1),
    **each("curves", "representatives"),
}
#: They draw another function's result, and are tested with it.
PLOTS_OF_RESULTS = {"scree", "eigendensities", "ics_scores", "ics_distances", "domain_selection"}
PLOTS_OF_RESULTS |= {"overview", "outlier_map", "changepoints"}

every_method = pytest.mark.parametrize("name", CASES)


def source(name):
    da = given(CASES[name][0])[0]
    return da.rename(year="member") if name == "fold" else da


def takes(name, keyword):
    return keyword in inspect.signature(getattr(xdepth, name)).parameters


def call(name, data, dim=None, **more):
    kind, options = CASES[name]
    dim = dim or ("year" if name == "density_trend" else given(kind)[1])
    return getattr(data.xdepth, name)(dim, **options, **more)


@cache
def expected(name):
    return call(name, source(name))


def variables(result):
    return result if isinstance(result, xr.Dataset) else result.to_dataset(name="result")


def same(actual, wanted):
    actual, wanted = variables(actual), variables(wanted)
    order = sorted(wanted.dims)
    xr.testing.assert_allclose(actual.transpose(*order), wanted.transpose(*order), 1e-7, 1e-9)


def test_every_method_is_listed():
    methods = {name for name, _ in inspect.getmembers(xr.DataArray.depth, inspect.isfunction)}
    assert {name for name in methods if name[0] != "_"} == {*CASES, *CONVERSIONS, *INVERSES}
    assert set(dict(inspect.getmembers(xdepth.plot, inspect.isfunction))) == {
        *PLOTS,
        *PLOTS_OF_RESULTS,
    }


@pytest.mark.parametrize("name", [*CASES, *CONVERSIONS, *INVERSES])
def test_help(name):
    text = getattr(xdepth, name).__doc__
    assert ">>>" in text and "{shared}" not in text
    for parameter in inspect.signature(getattr(xdepth, name)).parameters:
        assert parameter in text


@every_method
def test_labels_and_unchanged_input(name):
    data = source(name).copy(deep=True)
    data.values.flags.writeable = False
    result = call(name, data)
    xr.testing.assert_identical(data, source(name))
    xr.testing.assert_identical(result, expected(name))
    xr.testing.assert_identical(result.height.variable, data.height.variable)
    for key, variable in variables(result).data_vars.items():
        assert key != "depth"
        # These two only rearrange the data, which stays what its own attributes say.
        assert variable.attrs["units" if name in ("fold", "to_grid") else "long_name"]


@every_method
def test_any_order_of_dimensions(name):
    flipped = source(name).transpose()
    result = call(name, flipped)
    same(result, expected(name))
    for variable in variables(result).data_vars.values():
        kept = [dim for dim in variable.dims if dim in flipped.dims]
        assert kept == [dim for dim in flipped.dims if dim in kept]


@every_method
def test_lazy_and_equal_however_chunked(name):
    data = source(name)
    chunks = {dim: size // 3 + 1 for dim, size in data.sizes.items()}
    with nothing_computed():
        lazy = call(name, data.chunk(chunks))
    eager = [key for key, variable in variables(lazy).items() if variable.chunks is None]
    new = [coord for key, coord in lazy.coords.items() if key not in data.coords]
    assert all(coord.chunks is None for coord in new)
    assert not eager
    same(lazy.compute(), expected(name))


@every_method
def test_labels_in_any_order(name):
    data = source(name)
    # Reversing a point's coordinates would mirror the cloud, and not just reorder labels.
    dims = ["site"] if CASES[name][0] == "cloud" else ["site", data.dims[-1]]
    result = variables(call(name, data.isel(dict.fromkeys(dims, slice(None, None, -1)))))
    wanted = variables(expected(name))
    same(result.sel({dim: wanted[dim] for dim in dims if dim in wanted.dims}), wanted)


WITH_REFERENCE = [n for n in CASES if takes(n, "reference") and "reference" not in CASES[n][1]]


@pytest.mark.parametrize("name", WITH_REFERENCE)
def test_the_data_as_its_own_reference(name):
    # By default, depth_rank holds each of a reference's curves out.
    more = {"calibrated": False} if name == "depth_rank" else {}
    if name == "ics_outliers":  # Against a reference it has other cut-offs, on all coordinates.
        own = partial(call, name, source(name), components=1)
        return same(own(reference=source(name)).distance, own().distance)
    if name == "prediction_band":  # Only with a reference does it judge the data.
        return same(
            call(name, source(name), reference=source(name))[["lower", "upper"]], expected(name)
        )
    same(call(name, source(name), reference=source(name), **more), expected(name))


@pytest.mark.parametrize("name", [n for n in WITH_REFERENCE if "sample" in CASES[n][1]])
def test_a_fitted_reference_is_its_array_whatever_it_scored_before(name):
    (kind, options), data = CASES[name], source(name)
    baseline = data.isel(year=slice(6, None))
    fitted = xdepth.Reference(baseline, given(kind)[1], "year", options.get("component"))
    for new in data.isel(year=slice(8)), data.isel(site=[1], year=[2]):
        same(call(name, new, reference=fitted), call(name, new, reference=baseline))


@pytest.mark.parametrize(
    "fill", [np.nan, 9.969209968386869e36, -999.0], ids=["NaN", "netCDF fill", "_FillValue"]
)
@every_method
def test_a_problem_never_observed_spares_the_rest(name, fill):
    data = source(name).copy()
    data.attrs |= {"_FillValue": fill} if fill < 0 else {}
    data[0] = fill
    result = variables(call(name, data))
    same(result.isel(site=[1]), variables(expected(name)).isel(site=[1]))
    for variable in result.isel(site=0).data_vars.values():
        assert variable.dtype.kind != "f" or not (abs(variable) > 1e30).any()
    assert "outlier" not in result or not result.outlier.isel(site=0).any()


@pytest.mark.parametrize(
    "name", [n for n, case in CASES.items() if case[1] == YEARLY and n != "hill"]
)
def test_a_curve_never_observed_changes_nothing(name):
    result = variables(call(name, source(name).reindex(year=[1999, *YEARS])))
    if "year" in result.dims:
        assert "outlier" not in result or not result.outlier.sel(year=1999).any()
        result = result.drop_sel(year=1999)
    same(result, expected(name))


@pytest.mark.filterwarnings("ignore:The data type .* does not have a Zarr V3 specification")
@every_method
def test_saves_to_netcdf_and_zarr(name, tmp_path):
    result = variables(expected(name))
    result.to_netcdf(tmp_path / "result.nc")
    result.to_zarr(tmp_path / "result.zarr", consolidated=False)
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "result.nc"), result)
    xr.testing.assert_equal(xr.open_zarr(tmp_path / "result.zarr", consolidated=False), result)


@pytest.mark.filterwarnings("ignore:The data type .* does not have a Zarr V3 specification")
@every_method
def test_lazy_results_save(name, tmp_path, monkeypatch):
    monkeypatch.setattr(plans, "SMALL", 1)  # Small chunks stay apart, as large ones do.
    data = source(name)
    data = data.assign_coords({f"on_{d}": (d, np.arange(n)) for d, n in data.sizes.items()})
    data = data.chunk({d: (n // 3, n - n // 3) if n > 2 else n for d, n in data.sizes.items()})
    for coordinate in data.coords.variables.values():
        coordinate.encoding = {"chunks": (7,), "chunksizes": (99,), "compressors": ["of a file"]}
    with nothing_computed():
        result = variables(call(name, data))
    result.to_zarr(store := {}, consolidated=False)
    result.to_netcdf(tmp_path / "result.nc")
    saved = xr.load_dataset(tmp_path / "result.nc")
    xr.testing.assert_allclose(xr.open_zarr(store, consolidated=False, chunks=None), saved)
    same(saved.drop_vars([key for key in saved.coords if key.startswith("on_")]), expected(name))
    assert data.site.encoding["chunks"] == (7,)


def on_a_map(data):
    """With indexes that are not pandas'."""
    along = data.dims[0]
    places = np.arange(data.sizes[along], dtype=float)
    data = data.assign_coords(east=(along, places))
    data = data.set_xindex("east", xr.indexes.NDPointIndex)
    return data.proj.assign_crs(crs="EPSG:4326").assign_attrs(grid_mapping="crs")


def ranged(data):
    """With even float labels in xarray's RangeIndex."""
    if "t" not in data.dims or data.t.dtype != float:
        return data
    index = xr.indexes.RangeIndex.arange(0, 6, 0.5, dim="t")
    return data.drop_vars("t").assign_coords(xr.Coordinates.from_xindex(index))


def unindexed(data):
    return data.drop_indexes(list(data.xindexes))


def quantified(data):
    return data.pint.quantify({"t": "s"} if "t" in data.dims else {})


def same_values(actual, wanted):
    for key, variable in variables(wanted).data_vars.items():
        xr.testing.assert_allclose(variables(actual)[key].variable, variable.variable, 1e-7, 1e-9)


@every_method
def test_indexes_of_other_kinds_survive(name):
    data = on_a_map(ranged(source(name)))
    result = call(name, data)
    same_values(result, expected(name))
    for key in {"crs", "east"} | ({"t"} & set(result.dims) if name != "to_grid" else set()):
        assert type(result.xindexes[key]) is type(data.xindexes[key])
    assert all(v.attrs["grid_mapping"] == "crs" for v in variables(result).data_vars.values())


@every_method
def test_coordinates_need_no_index(name):
    data = source(name)
    if CASES[name][0] != "cloud":
        data = data.isel({data.dims[-1]: np.roll(np.arange(data.shape[-1]), 1)[::-1]})
    same_values(call(name, unindexed(data)), call(name, data))


@pytest.mark.filterwarnings("error::pint.UnitStrippedWarning")
@every_method
def test_quantities_keep_their_units(name):
    result = variables(call(name, quantified(source(name))))
    same_values(result, expected(name))
    for key, variable in variables(expected(name)).data_vars.items():
        assert one_unit(result[key].attrs.get("units", "none"), variable.attrs.get("units", "none"))


@pytest.mark.parametrize("name", [name for name in CASES if takes(name, "rng")])
def test_any_seed_saves(name, tmp_path):
    variables(call(name, source(name), rng=2**70)).to_netcdf(tmp_path / "result.nc")


@every_method
def test_the_packing_of_the_input_does_not_round_the_result(name, tmp_path):
    data = source(name).copy()
    data.encoding = {"dtype": "int16", "scale_factor": 0.1, "_FillValue": -32768}
    variables(call(name, data)).to_netcdf(tmp_path / "result.nc")
    same(xr.load_dataset(tmp_path / "result.nc"), expected(name))


@every_method
def test_errors_name_the_cause(name):
    data = source(name)
    with pytest.raises(ValueError, match="'nothing'"):
        call(name, data, "nothing")
    with pytest.raises(TypeError, match="complex"):
        call(name, data.copy(data=data.values + 1j))
    with pytest.raises(ValueError, match="empty"):
        call(name, data.isel(site=slice(0)))


@every_method
def test_dataset(name):
    ds = xr.Dataset({"x": source(name)})
    if isinstance(expected(name), xr.DataArray):
        xr.testing.assert_equal(call(name, ds)["x"].variable, expected(name).variable)
    else:
        with pytest.raises(TypeError, match=r"ds\[name\]"):
            call(name, ds)


def as_users_have_it(data):
    """The same values: read-only, transposed, chunked, undecoded, with other indexes or none."""
    frozen = data.copy(deep=True)
    frozen.values.flags.writeable = False
    return [
        frozen,
        data.transpose(),
        data.chunk(5),
        data.fillna(-999).assign_attrs(_FillValue=-999),
        on_a_map(ranged(data)),
        unindexed(data),
    ]


@pytest.mark.parametrize("name", CONVERSIONS)
def test_conversions(name):
    options, values = CONVERSIONS[name]
    convert, data = getattr(xdepth, name), given("curves")[0][0]
    wanted = getattr(convert(data, "t", **options), values)
    for other in *as_users_have_it(data), quantified(data):
        close(getattr(convert(other, "t", **options), values), wanted)
    with pytest.raises(ValueError, match="'nothing'"):
        convert(data, "nothing", **options)


@pytest.mark.parametrize("name", PLOTS)
def test_plots(name):
    kind, options = PLOTS[name]
    (data, dim), plot = given(kind), getattr(xdepth.plot, name)
    data = data[0, 3] if name == "envelope_test" else data[0]

    def picture(data):
        ax = FigureCanvasAgg(Figure((3, 2), dpi=50)).figure.add_subplot()
        plot(data, dim, ax=ax, **options).figure.canvas.draw()
        return np.array(ax.figure.canvas.buffer_rgba())

    wanted = picture(data)
    for other in as_users_have_it(data):
        np.testing.assert_array_equal(picture(other), wanted)
    with warnings.catch_warnings(action="error", category=pint.UnitStrippedWarning):
        picture(quantified(data))
    with pytest.raises(ValueError, match="'nothing'"):
        plot(data, "nothing", **options)
    with pytest.raises(TypeError, match=r"ds\[name\]"):
        plot(data.to_dataset(), dim, **options)


@pytest.mark.filterwarnings("ignore:The data type .* does not have a Zarr V3 specification")
@pytest.mark.parametrize("name", [name for name in xdepth.classify.__all__ if name[0].isupper()])
def test_estimators(name, tmp_path):
    data = given("curves")[0][0]

    def predicted(data):
        model = getattr(xdepth.classify, name)(dim="t")
        return model.fit(data, xr.DataArray(YEARS % 2, {"year": YEARS})).predict(data)

    wanted = predicted(data)
    xr.testing.assert_identical(wanted.year, data.year)
    for other in *as_users_have_it(data), quantified(data):
        result = predicted(other)
        xr.testing.assert_equal(result.variable, wanted.variable)
        assert set(result.xindexes) == set(other.xindexes) - {"t"}
    predicted(data.chunk(year=(10, 20))).to_zarr({}, consolidated=False)
    wanted.to_netcdf(tmp_path / "result.nc")
    xr.testing.assert_equal(xr.load_dataarray(tmp_path / "result.nc"), wanted)
