"""The pictures of changes, of representatives, and of new curves over a reference."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

import xdepth
from tests.plot.support import days, legend_of
from tests.support import close

ROLES = {"along": "year", "neighbours": "station", "level": 0.001}


@pytest.fixture(scope="module")
def network():
    da = xdepth.datasets.station_network(8, 30, faults=0)
    da.loc["S003", 2010:] += 2
    return da.assign_coords(name=("station", [f"${k}^" for k in range(8)]))


def test_a_change_is_drawn_with_its_date_and_size(network):
    drawn = network.depth.plot.changepoints("day", label="name", **ROLES)
    own = drawn.result.sel(station="S003")
    assert drawn.ax.get_title() == rf"\${network.indexes['station'].get_loc('S003')}^"
    assert drawn.figure.get_suptitle() == "1 of 8 series change"
    close(
        drawn.artists["points"].get_offsets(),
        np.c_[own.year, own.departure][own.departure.notnull()],
    )
    close(drawn.artists["changes"][0].get_xdata(), 2009.5)
    before, after = (line.get_ydata()[0] for line in drawn.artists["regimes"])
    close(after - before, 2, 0.3)
    shift = own["shift"].sel(year=2010).item()
    assert drawn.artists["names"][0].get_text() == f"2010\n+{shift:.3g} °C"
    drawn.figure.draw_without_rendering()


def test_changes_are_drawn_from_any_part_of_a_result(network):
    found = network.depth.changepoints("day", **ROLES)
    turned = found.transpose().isel(year=slice(None, None, -1)).chunk()
    pair = turned.sel(station=["S004", "S003"]).depth.plot.changepoints()
    assert [ax.get_title() for ax in pair.ax] == ["S004", "S003"]
    assert [len(panel["changes"]) for panel in pair.artists] == [0, 1]
    close(pair.artists[1]["changes"][0].get_xdata(), 2009.5)
    calm = found.sel(station="S004").depth.plot.changepoints(ax=plt.subplots()[1])
    assert (calm.ax.get_title(), legend_of(calm.ax)[-1]) == ("S004", "no change")
    with pytest.raises(ValueError, match="along"):
        found.isel(year=0).depth.plot.changepoints()
    with pytest.raises(TypeError, match="dim"):
        network.depth.plot.changepoints()


def test_each_representative_stands_over_its_group():
    da = days() - 20 * (days().date.dt.weekday > 4)
    drawn = da.depth.plot.representatives("time_of_day", n=2)
    for k, count in enumerate([20, 50]):
        own = drawn.result.group == k
        (chosen,) = da[own & (drawn.result.weight > 0)]
        close(drawn.artists[k]["representative"].get_ydata(), chosen)
        close([path.vertices[:, 1] for path in drawn.artists[k]["curves"].get_paths()], da[own])
        date = chosen.date.dt.strftime("%Y-%m-%d").item()
        assert drawn.ax[k].get_title() == f"{date} stands for {count} curves"
    assert drawn.ax[0].get_ylim() == drawn.ax[1].get_ylim()


@pytest.mark.parametrize("roles", [{"sample": "date"}, {"component": "site"}])
def test_representatives_of_one_problem_or_component(roles):
    both = xr.concat([days(), days(seed=1)], "site").assign_coords(site=["a", "b"])
    found = both.depth.representatives("time_of_day", n=3, **roles)
    drawn = both.sel(site="b").depth.plot.representatives("time_of_day", result=found)
    weight = found.weight.sel(site="b") if "sample" in roles else found.weight
    shown = sorted(panel["representative"].get_ydata()[0] for panel in drawn.artists)
    close(shown, np.sort(both[1, weight > 0, 0]))
    with pytest.raises(ValueError, match=r"select a label of .*site"):
        both.depth.plot.representatives("time_of_day", **roles)


def test_the_boxplot_shows_the_curves_that_are_not_flagged():
    da = days()
    da[3] += 50
    drawn = da.depth.plot.boxplot("time_of_day", factor=3)
    x, y = drawn.artists["others"][0].get_paths()[0].vertices.T
    rest = da.drop_isel(date=3)[:, 5]
    close([y[x == 5].min(), y[x == 5].max()], [rest.min(), rest.max()])
    today = da[-1].depth.plot.boxplot("time_of_day", reference=da[:-1], factor=3)
    close(today.artists["others"][0].get_ydata(), da[-1])
    assert "2024-03-10: not flagged" in legend_of(today.ax)


@pytest.mark.parametrize("fitted", [False, True])
def test_a_new_contour_is_drawn_over_the_references_boxplot(fitted):
    x = xr.DataArray(np.arange(-9.0, 10), dims="x")
    distance, dim = np.hypot(x.rename(x="y"), x), ("y", "x")
    ensemble = xr.DataArray([5, 5.2, 5.6, 6, 6.2, 6.5, 2], dims="member") - distance
    reference = xdepth.Reference(ensemble, dim) if fitted else ensemble
    new = (8 - distance).rename("analysis")
    drawn = new.depth.plot.contour_boxplot(dim, isovalue=0, reference=reference)
    own = ensemble.depth.plot.contour_boxplot(dim, isovalue=0)
    assert legend_of(drawn.ax) == [*legend_of(own.ax)[:3], "1 outlying", "analysis"]
    ring = drawn.artists["contours"][0].get_paths()[0].vertices - 9
    close(np.hypot(*ring.T), 8, 0.05)
    close(drawn.result.inclusion, new.depth.inclusion(dim, isovalue=0, reference=ensemble))
