import numpy as np
import pytest
import xarray as xr

from tests.support import close


def knots_of(density):
    return np.array(str(density.attrs["knots"]).split(","), float)


def draws(values):
    return xr.DataArray(values, dims=("year", "day"))


def test_knots_lie_at_the_ninths_of_the_values_in_the_support():
    values = np.random.default_rng(0).gamma(3, size=(6, 300))
    values[0, ::9] = np.nan
    options = {"support": (0, 8)}
    density = draws(values).depth.densities("day", knots="quantiles", **options)
    ninths = np.quantile(values[values <= 8], np.arange(1, 9) / 9)
    close(knots_of(density), ninths, 1e-5)
    close(density, draws(values).depth.densities("day", knots=ninths, **options))
    with pytest.raises(ValueError, match="knots as a list"):
        draws(values).chunk().depth.densities("day", knots="quantiles", **options)
    with pytest.raises(ValueError, match="'quantiles'"):
        draws(values).depth.densities("day", knots="equal")


def test_tied_quantiles_count_once():
    rng = np.random.default_rng(0)
    values = rng.integers(0, 5, (4, 300)) + 1e-12 * rng.random((4, 300))
    density = draws(values).depth.densities("day", knots="quantiles")
    close(knots_of(density), [1, 2, 3], 1e-6)
    close(density.integrate("value"), np.ones(4))
