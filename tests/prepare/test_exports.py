"""Times and options as exports have them give the clean result, or an error with the cause."""

import runpy
from argparse import Namespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth
from tests.support import ROOT


def counting(time):
    return pd.Series(np.arange(len(time), dtype=float), time)


def test_first_attempts_with_a_series_are_told_what_to_call():
    series = counting(pd.date_range("2025", periods=240, freq="h", name="time"))
    with pytest.raises(ValueError, match="period='day'"):
        xdepth.fold(series, "day")
    with pytest.raises(TypeError, match=r"xdepth\.fold\(series"):
        xdepth.outliers(series, "time")
    with pytest.raises(ValueError, match="fold cuts"):
        xdepth.outliers(series.to_xarray(), "time")
    with pytest.raises(ValueError, match=r"None of .* has dates.*date_range"):
        xdepth.fold(xr.DataArray(np.ones((3, 48)), dims=("meter", "hour")), period="day")


def test_a_series_keeps_its_units():
    series = counting(pd.date_range("2025", periods=48, freq="h"))
    series.attrs["units"] = "MW"
    assert xdepth.fold(series, period="day").units == "MW"


def test_advice_keeps_the_step():
    time = pd.date_range("2025", periods=3000, freq="10min")
    stray = counting(time.insert(5, time[4] + pd.Timedelta("3min")))
    with pytest.raises(ValueError, match=r"00:43:00.*'10min'"):
        xdepth.fold(stray, period="day")


@pytest.mark.parametrize("step", ["h", "15min"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Chicago"])
def test_unsorted_local_times_that_mark_the_end_of_their_step(zone, step):
    true = counting(pd.date_range("2024-09", "2025-12", freq=step, tz=zone))
    length = true.index[1] - true.index[0]
    per_hour = pd.Timedelta("1h") // length
    export = true.set_axis(true.index.tz_localize(None) + length).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match=r"clock change.*~index\.duplicated") as error:
        xdepth.fold(export, period="day")
    assert "drop_duplicates" not in str(error.value)
    starts = export.index - length
    mended = export.set_axis(starts.tz_localize(zone, ambiguous=~starts.duplicated()))
    xr.testing.assert_equal(xdepth.fold(mended, period="day"), xdepth.fold(true, period="day"))

    # Here the step before the spring change ends at 03:00, as the clock then shows.
    ends = (true.index + length).tz_localize(None)
    export = true.set_axis(ends).sample(frac=1, random_state=0)
    ends = export.index.tz_localize(zone, ambiguous=~export.index.duplicated())
    days = xdepth.fold(export.set_axis(ends - length), period="day")
    assert days.depth.unfold().sum() == true.sum() and days.count() == len(true) - 2 * per_hour


@pytest.mark.parametrize("step", ["D", "B", "W-MON", "MS"])
def test_local_midnights_in_utc(step):
    london, berlin = (
        counting(pd.date_range("2015", "2020", freq=step, tz=f"Europe/{city}"))
        for city in ("London", "Berlin")
    )
    wanted = xdepth.fold(london.tz_localize(None))
    np.testing.assert_array_equal(xdepth.fold(london.tz_convert(None)), wanted)
    with pytest.raises(ValueError, match=r"22:00 and 23:00.*tz="):
        xdepth.fold(berlin.tz_convert(None))
    np.testing.assert_array_equal(xdepth.fold(berlin.tz_convert(None), tz="Europe/Berlin"), wanted)


@pytest.mark.parametrize("options", [{}, {"how": "max"}, {"grid": 60}])
def test_a_gap_in_other_units(options):
    load = xr.DataArray(np.random.default_rng(0).uniform(40, 70, (30, 24)), dims=("day", "hour"))
    assert load.depth.to_grid("hour", x=load, max_gap=5, **options).notnull().mean() > 0.5
    with pytest.raises(ValueError, match=r"max_gap is in the units of x.*usually \d{3} apart"):
        load.depth.to_grid("hour", x=1000 * load, max_gap=5, **options)


def test_the_electricity_study_reads_german_exports(tmp_path):
    read = runpy.run_path(str(ROOT / "examples" / "electricity.py"))["read"]
    rows = [
        f"{d}.02.2025 {h:02}:00;\N{MINUS SIGN}{d},5;1.000" for d in ("01", "2") for h in range(24)
    ]
    rows[3] = "01.02.2025 03:00;-;1.000"
    (tmp_path / "prices.csv").write_text("\n".join(["time;price;load", *rows]), "utf-8")
    unset = dict.fromkeys(["time", "price", "load", "format", "tz", "sep", "encoding"])
    options = Namespace(decimal=",", thousands=".", skip=0, missing=["-"], **unset)
    days = read(tmp_path / "prices.csv", options)
    assert days.price.sel(date=["2025-02-01", "2025-02-02"]).values[:, 7].tolist() == [-1.5, -2.5]
    assert days.price.count() == 47 and (days["load"] == 1000).all()

    other_market = [row.replace(";1.000", ";2.000") for row in rows]
    (tmp_path / "both.csv").write_text(
        "\n".join(["time;price;load", *rows, *other_market]), "utf-8"
    )
    with pytest.raises(ValueError, match="one market"):
        read(tmp_path / "both.csv", options)
