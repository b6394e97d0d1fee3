import numpy as np
import pytest

from tests.support import close, messy
from xdepth._kernels.robust import median_mad


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("rows", [1, 2, 3, 4, 9, 50])
def test_median_and_mad_equal_numpy(rows):
    values = messy(np.random.default_rng(rows), (3, 200, rows))
    before = values.copy()
    median, mad, m = median_mad(values)
    close(median, np.nanmedian(values, axis=-1))
    close(mad, np.nanmedian(abs(values - median[..., None]), axis=-1))
    close(m, np.isfinite(values).sum(axis=-1))
    close(values, before)
