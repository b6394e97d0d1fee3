"""A very large sample is fitted on a part of it, alike in memory and in chunks."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from tests.support import close, nothing_computed
from xdepth._model import thinned


@pytest.mark.parametrize("options", [{}, {"component": "meter"}, {"sample": "date"}])
def test_the_calendar_holds_whatever_the_chunks(monkeypatch, options):
    monkeypatch.setattr(thinned, "MOST", 4000)
    dates = pd.date_range("2020-01-01", periods=900)
    rng = np.random.default_rng(0)
    heat = xr.DataArray(rng.normal(size=900), {"date": dates})
    truth = 5.0 * (heat.date.dt.weekday >= 5) + 2 * heat
    da = xr.DataArray(rng.normal(size=(2, 900, 8)), {"date": dates}, ("meter", "date", "t")) + truth
    found = da.depth.expected("t", given=heat, **options)
    assert "weekday" in found.attrs["context_used"]
    assert abs(found - truth).mean() < 0.3
    with nothing_computed():
        lazy = da.chunk(date=250).depth.expected("t", given=heat, **options)
    close(lazy, found, 1e-9)
    close(da[:, ::-1].depth.expected("t", given=heat, **options)[:, ::-1], found, 1e-6)
    new = (da[:, :20] + 1).depth.expected("t", given=heat, reference=da, **options)
    assert abs(new - truth).mean() < 0.3
    da[:, 400] += 6
    assert da.chunk(date=250).depth.outliers("t", given=heat, **options).outlier[..., 400].all()
