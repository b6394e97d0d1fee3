"""Bad input gets an error that names the cause."""

import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.support import curves

da = curves(np.arange(12.0).reshape(4, 3), [0, 1, 2])
metres, kilometres = da.assign_attrs(units="m"), da.assign_attrs(units="km")

CASES = [
    (da, {"dim": "time"}, "'time' is not a dimension.*curve"),
    (da, {"dim": []}, "names no dimension"),
    (da, {"dim": ["t", "t"]}, "repeats"),
    (da, {"sample": "t"}, "both dim and sample"),
    (da, {"sample": "year"}, "'year' is not a dimension"),
    (da, {"component": "t"}, "both dim and component"),
    (da, {"component_weights": [1]}, "needs component="),
    (da.values, {}, "takes a DataArray"),
    (da.astype(str), {}, "text.*astype"),
    (da.astype(object), {}, "object.*astype"),
    (da * 1j, {}, "complex"),
    (da[:0], {}, "empty along.*curve"),
    (curves(np.broadcast_to(0.0, (2**31, 2))), {}, "fewer than 2"),
    (da[:1], {}, "only 1 curve"),
    (da[0], {}, "only 1 curve.*reference="),
    (da, {"order": 5}, "only 4 curves, and at least 5"),
    (da, {"order": 2.5}, "order"),
    (da, {"estimator": "rank"}, "'count' or 'ecdf'"),
    (da.assign_coords(t=[0, 1, 1]), {}, r"duplicate labels \(1\).*equal"),
    (da.assign_coords(t=[0, 1, np.nan]), {}, "NaN.*equal"),
    (da.assign_coords(t=np.array(["2000", "NaT", "2001"], "M8[s]")), {}, "NaT"),
    (da, {"weights": [1, -1, 1]}, "negative"),
    (da, {"weights": [0, 0, 0]}, "all zero"),
    (da, {"weights": [1, np.nan, 1]}, "NaN.*fillna"),
    (da, {"weights": [1, 1]}, "shape"),
    (da, {"weights": da}, "not along.*curve"),
    (da, {"weights": "area"}, "unknown"),
    (da.where(da > 0, np.inf), {"weights": "std"}, "infinite"),
    (da, {"phi": lambda q: -q}, "non-negative"),
    (da, {"phi": [1, 1, 1]}, "function"),
    (da, {"phi": abs, "min_coverage": 0.5}, "only one"),
    (da, {"min_coverage": 80}, "from 0 to 1"),
    (da, {"tolerance": -1}, "tolerance"),
    (da, {"reference": da[:, :2]}, "lacks labels.*'t': 2"),
    (da, {"reference": da[:, :2].drop_vars("t")}, "length 3.*but 2"),
    (da, {"reference": da[:, [0, 1, 2, 2]]}, "duplicate"),
    (da, {"reference": da.rename(t="s")}, "not a dimension of the reference"),
    (da, {"reference": da.values}, "must be a DataArray"),
    (da, {"reference": da.expand_dims(site=2), "sample": "curve"}, "'site', which the data lacks"),
    (metres, {"reference": kilometres}, "'m' in the data but in 'km'"),
    (xr.Dataset({"x": da}), {"dim": "time"}, "No numeric variable"),
]


@pytest.mark.parametrize(("data", "options", "message"), CASES, ids=[case[2] for case in CASES])
def test_error_names_the_cause(data, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        xdepth.mbd(data, **{"dim": "t"} | options)


def test_labels_matter_only_to_spacing():
    assert da.assign_coords(t=[0, 1, 1]).depth.mbd("t", weights="equal").equals(da.depth.mbd("t"))


def test_an_error_in_one_thread_reaches_the_caller():
    large = curves(np.ones((100, 4000)))
    large[0, -1] = np.inf
    with pytest.raises(ValueError, match="infinite"):
        large.depth.mbd("t", weights="std")
