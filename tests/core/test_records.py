"""The shipped extracts hold what their sources do."""

import pandas as pd
import pytest
import xarray as xr

from scripts import extracts
from tests.support import shared
from xdepth import datasets


@pytest.mark.parametrize("name", ["germany", "california", "vancouver", "argo_float"])
def test_an_extract_is_its_source_but_for_rounding(name):
    folder = shared("labelled/ghcn_years.nc").parents[1]
    source, shipped = getattr(extracts, name)(folder), getattr(datasets, name)()
    assert shipped.attrs == source.attrs and {"credit", "licence"} <= set(shipped.attrs)
    for key, values in source.items():
        step = values.encoding.get("scale_factor", 0)
        xr.testing.assert_allclose(shipped[key], values, rtol=0, atol=0.51 * step)


def test_known_extremes_fall_on_their_dates():
    valley = datasets.california().tasmax.sel(station="Death Valley").to_series()
    assert set(valley[valley > 54].index.astype(str)) == {"2020-08-16", "2021-07-09"}
    price = datasets.germany().price.to_series().tz_localize("UTC")
    assert price.idxmax() == pd.Timestamp("2025-01-20 17:00", tz="Europe/Berlin")
    assert price.idxmin() == pd.Timestamp("2025-05-11 13:00", tz="Europe/Berlin")
