import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.text import Text

from tests.plot.support import legend_of, ticks, written
from tests.support import close


def found(odd, **coords):
    shape = [len(labels) for labels in coords.values()]
    score = xr.DataArray(np.random.default_rng(0).random(shape) * 0.9, coords)
    score[odd] = 5
    return xr.Dataset({"score": score, "outlier": score > 1})


def test_a_calendar_has_each_day_under_its_month_and_beside_its_weekday():
    dates = pd.date_range("2023-11-01", "2024-12-31")[::-1]
    result = found(dates.get_loc("2024-05-15"), date=dates)
    drawn = result.chunk().depth.plot.overview()
    ((x, y),) = drawn.artists["outliers"].get_offsets()
    assert ("Wed", y) in ticks(drawn.ax.yaxis)
    months = dict(ticks(drawn.ax.xaxis))
    assert months["May"] < x < months["Jun"]
    cells = drawn.artists["cells"]
    under = [path.contains_point((x, y)) for path in cells.get_paths()]
    assert cells.get_array()[under].tolist() == [5]
    assert len({tuple(path.vertices[0]) for path in cells.get_paths()}) == len(dates)
    assert legend_of(drawn.ax) == ["1 of 427 flagged"]


def test_many_years_of_any_calendar_have_a_row_each():
    dates = xr.date_range("2000", periods=360 * 12, calendar="360_day")
    result = found(400, time=dates)
    drawn = result.depth.plot.overview()
    close(drawn.artists["cells"].get_array(), result.score.values.reshape(12, 360))
    close(drawn.artists["outliers"].get_offsets(), [[40.5, 2001]])


def test_a_table_has_time_to_the_right_and_leaves_holes_open():
    result = found((1, 2), year=[1990, 1991, 1992, 2010, 2011], station=[907, 12, 55])
    result = result.assign_coords(name=("station", ["$a^$", "b", "b"]))
    drawn = result.depth.plot.overview(label="name")
    assert written(drawn.ax.yaxis) == [r"\$a^\$", "b", "b"]
    close(drawn.artists["outliers"].get_offsets(), [[1991, 2]])
    cells = drawn.artists["cells"]
    close(cells.get_array().filled(np.nan), np.insert(result.score.values.T, 3, np.nan, axis=1))
    close(cells.get_coordinates()[0, 3:5, 0], [1992.5, 2009.5])


def test_among_thousands_of_rows_the_odd_one_shows_and_is_named():
    result = found((2345, 3), meter=np.arange(5000) + 70000, year=range(2000, 2008))
    drawn = result.depth.plot.overview()
    assert len(drawn.artists["cells"].get_array()) <= 300
    assert drawn.artists["cells"].get_array().max() == 5
    assert written(drawn.ax.yaxis) == ["72345"]
    depth = (1 / result.score).rename("curve_depth").depth.plot.overview()
    assert depth.artists["cells"].get_array().min() == 0.2


def test_signed_values_diverge_and_one_dimension_is_dots():
    result = found((0, 1), station=list("abc"), year=range(2000, 2004))
    result["excess"] = result.score - 0.4
    assert result.depth.plot.overview(variable="excess").artists["cells"].norm(0) == 0.5
    drawn = result.isel(year=1).depth.plot.overview()
    assert [name.get_text() for name in drawn.artists["names"]] == ["a"]
    assert len(result.expand_dims(run=2).depth.plot.overview(col="run").ax) == 2
    with pytest.raises(ValueError, match="one or two dimensions"):
        result.expand_dims(run=2).depth.plot.overview()
    with pytest.raises(ValueError, match="variable="):
        result.depth.plot.overview(variable="size")


def test_the_map_counts_each_stations_flags():
    result = found(([0, 2], 1), year=range(3), station=list("abc"))
    result["score"][:, 2] = np.nan
    with pytest.raises(ValueError, match="lon and lat"):
        result.depth.plot.outlier_map()
    place = {"lon": ("station", [359.0, 2, 1]), "lat": ("station", [59.0, 61, 60])}
    drawn = result.assign_coords(place).depth.plot.outlier_map()
    for role, at in ("outliers", [2, 61]), ("points", [-1, 59]), ("unscored", [1, 60]):
        close(drawn.artists[role].get_offsets(), [at])
    assert [name.get_text() for name in drawn.artists["names"]] == ["b (2×)"]
    close(drawn.ax.get_aspect(), 2)


def test_slopes_stand_against_the_line_of_no_change():
    x = xr.DataArray(np.linspace(10, 30, 201), dims="value")
    rates = xr.DataArray([0.01, 0.02, 0.06], {"station": list("abc")})
    slopes = np.exp(rates * x).assign_coords(value=x).depth.clr().depth.inverse_clr()
    result = xr.Dataset({"outlier": rates > 0.05, "distance": rates})
    drawn = slopes.depth.plot.slope_densities(outliers=result.isel(station=[2, 0, 1]))
    scale = 0.03 / (np.exp(0.9) - np.exp(0.3))
    close(drawn.artists["mean"].get_ydata(), scale * np.exp(0.03 * x), 1e-6)
    close(drawn.artists["no_change"].get_ydata(), [0.05, 0.05])
    close(
        [line.get_xdata()[0] for line in drawn.artists["crossings"]],
        [np.log(0.05 / scale) / 0.03],
        1e-3,
    )
    close(drawn.artists["outliers"][0].get_ydata(), slopes[2])
    assert legend_of(drawn.ax) == ["mean of 3", "no change", "c", "2 not flagged"]
    assert legend_of(slopes[0].depth.plot.slope_densities().ax) == ["slope", "no change"]


def test_names_do_not_cover_each_other():
    result = found(slice(20, 26), curve=[f"station {k}" for k in range(300)])
    drawn = result.depth.plot.overview()
    drawn.figure.draw_without_rendering()
    boxes = [Text.get_window_extent(name) for name in drawn.artists["names"]]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 6
