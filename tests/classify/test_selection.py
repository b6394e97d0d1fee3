"""The table of leave-one-out errors against refitting."""

from itertools import product

import numpy as np
import pytest

import xdepth
from tests.support import close
from xdepth.classify import DDClassifier, select_domain


def refit(da, **options):
    model = DDClassifier(dim="t", **options)
    try:
        found = [model.fit(da.drop_isel(curve=i), "label").predict(da[i]) for i in range(len(da))]
    except ValueError as error:
        assert "Lower min_coverage" in str(error)
        return np.nan
    return (np.array([label.item() for label in found]) != da.label.values).mean()


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "qda"},
        {"rule": "lda", "priors": [1, 2]},
        {"rule": "line", "method": "modified_half_region"},
    ],
)
def test_equal_to_refitting_with_ties_gaps_and_outsiders(options):
    da = xdepth.datasets.fragment_classes((8, 9), 15).round()
    da[0] += 30
    da[4] = da[12] = da[13] = da[5]
    da[6] = da[14]
    da[1, :, 0] = np.nan
    da[2, 8:] = np.nan
    cells = [0, 0.6, 1], [0, 0.3]
    error = select_domain(
        da, "t", group="label", component="component",
        min_coverage=cells[0], component_weights=cells[1], **options,
    )  # fmt: skip
    expected = [
        refit(da, component="component", min_coverage=q, component_weights=[w, 1 - w], **options)
        for q, w in product(*cells)
    ]
    assert np.isfinite(expected[:4]).all()
    close(error.values.ravel(), expected)


def test_three_classes_of_one_component_in_any_layout():
    da = xdepth.datasets.observe(xdepth.datasets.curve_classes((6, 7, 8), 20), share=0.7)
    padded = da.reindex(curve=np.arange(22)).T.chunk(t=7)
    error = select_domain(padded, "t", group="label", min_coverage=[0, 0.5])
    assert error.dims == ("min_coverage",) and error.curves == 21
    close(error, [refit(da, rule="qda", min_coverage=q) for q in (0, 0.5)])


def test_three_components_are_labelled_by_their_shares(tmp_path):
    da = (
        xdepth.datasets.fragment_classes((6, 6), 10)
        .isel(component=[0, 1, 1])
        .drop_vars("component")
    )
    error = select_domain(da, "t", group="label", component="component", min_coverage=[0])
    assert error.component_weights.values.tolist()[1:] == ["1, 0, 0", "0, 1, 0", "0, 0, 1"]
    assert error[0, 2] == error[0, 3]
    error.to_netcdf(tmp_path / "error.nc")


def test_refusals():
    da = xdepth.datasets.curve_classes((3, 9), 5)
    with pytest.raises(ValueError, match="class a has 3"):
        select_domain(da, "t", group="label")
    with pytest.raises(ValueError, match="GridSearchCV"):
        select_domain(da, "t", group="label", method="halfspace")
    with pytest.raises(ValueError, match="out of reach"):
        select_domain(xdepth.datasets.curve_classes((120_000, 120_000), 2), "t", group="label")
