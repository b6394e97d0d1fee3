"""Inclusion depth against its definition, and the contour boxplot."""

from functools import partial

import numpy as np
import pytest
import xarray as xr
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import xdepth
from tests.support import close, nothing_computed, real

MAP = ("y", "x")


def maps(values):
    return xr.DataArray(values, dims=("member", *MAP))


def fields(n=9, seed=0):
    return np.random.default_rng(seed).normal(size=(n, 5, 7)).cumsum(axis=2)


def by_pairs(regions, members, area):
    def inside(a, b):
        return (area * (a & b)).sum() / (area * a).sum() if a.any() else 1

    depths = []
    for i, a in enumerate(regions):
        others = np.delete(members, i, 0) if members is regions else members
        depths.append(min(sum(inside(a, b) for b in others), sum(inside(b, a) for b in others)))
    return np.array(depths) / len(members)


@pytest.mark.parametrize("empty", [0, 1, 3, 9])
def test_the_definition(empty):
    values, new, area = fields(), fields(4, 1), np.random.default_rng(2).random((5, 7))
    values[:empty] -= 99
    new[0] -= 99
    depth = partial(xdepth.inclusion, dim=MAP, weights=xr.DataArray(area, dims=MAP))
    regions = values > 0.3
    expected = by_pairs(regions, regions, area)
    close(depth(maps(values), isovalue=0.3), expected)
    if not empty:
        close(depth(maps(values[:2]), isovalue=0.3, reference=maps(values)), expected[:2])
    for kind in bool, "u1", "f4":
        close(depth(maps(regions.astype(kind))), expected)
    fitted = xdepth.Reference(maps(values), MAP)
    for reference in maps(values), maps(values).chunk(member=4), fitted, fitted:
        for level in 0.3, -1:
            found = depth(maps(new), isovalue=level, reference=reference)
            close(found, by_pairs(new > level, values > level, area))


def test_the_values_of_contour_depth():
    """From compute_epsilon_inclusion_depth in contour-depth 0.0.2."""
    depth = real("ens_z500").height.depth.inclusion(("lat", "lon"), isovalue=5700)
    close(depth[:4], [0.937242030787, 0.894664237376, 0.925558024757, 0.931712907053], 1e-10)


def test_many_tiles_and_chunks(monkeypatch):
    monkeypatch.setattr(xdepth.depths.curves.regions, "_TILE", 100_000)
    values = (
        np.random.default_rng(0).normal(size=(6, 500, 800)).astype("f4")
        + np.arange(6, dtype="f4")[:, None, None]
    )
    expected = by_pairs(regions := values > 2, regions, 1)
    close(maps(values).depth.inclusion(MAP, isovalue=2), expected)
    with nothing_computed():
        lazy = maps(values).chunk(member=2, y=300).depth.inclusion(MAP, isovalue=2)
    close(lazy, expected)


def test_land_is_left_out_and_gaps_are_not_outside():
    values = fields()
    masked = maps(values).where(np.arange(7) > 1)
    close(masked.depth.inclusion(MAP, isovalue=0), masked[..., 2:].depth.inclusion(MAP, isovalue=0))
    da = discs(np.linspace(10, 16, 21))
    gappy = da.where((da.member % 3 != 1) | (da.x > 0))
    close(gappy.depth.inclusion(MAP, isovalue=0), da.depth.inclusion(MAP, isovalue=0), 0.02)


def test_a_value_at_the_level_is_outside_at_any_precision():
    values = fields().round(1)
    close(*(maps(values.astype(k)).depth.inclusion(MAP, isovalue=np.float64(0.1)) for k in "fd"))


def test_isovalue_is_checked():
    with pytest.raises(ValueError, match="needs isovalue"):
        maps(fields()).depth.inclusion(MAP)
    for bad in np.nan, [1, 2], "high":
        with pytest.raises(ValueError, match="one finite number"):
            maps(fields()).depth.inclusion(MAP, isovalue=bad)


def test_as_a_method():
    da = discs([4, 9, 10, 11, 18])
    close(da.depth.deepest(MAP, method=partial(xdepth.inclusion, isovalue=0)), da[2])


def discs(radii):
    x = xr.DataArray(np.arange(-20.0, 21), {"x": np.arange(-20.0, 21)})
    return xr.DataArray(radii, {"member": range(len(radii))}) - np.hypot(x.rename(x="y"), x)


def drawn(da, dim=MAP, **options):
    ax = FigureCanvasAgg(Figure((4, 4))).figure.add_subplot()
    drawing = da.depth.plot.contour_boxplot(dim, ax=ax, **options)
    ax.figure.canvas.draw()
    return drawing


@pytest.mark.parametrize("as_regions", [False, True])
def test_the_bands_lie_between_their_members(as_regions):
    da = discs([*np.linspace(10, 18, 17), 2, -1])
    drawing = drawn(da > 0) if as_regions else drawn(da, isovalue=0)
    ax, found = drawing.ax, drawing.result
    assert np.flatnonzero(found.outlier).tolist() == [17, 18] and found.central.sum() == 10
    assert found.inclusion[found["median"]] == found.inclusion.max() and ax.get_aspect() == 1
    pixels = np.array(ax.figure.canvas.buffer_rgba())[::-1]

    def colour(radius):
        x, y = ax.transData.transform((0.6 * radius, 0.8 * radius)).astype(int)
        return to_hex(pixels[y, x] / 255)

    assert [colour(r) for r in (7, 12.2, 17.3, 19.5)] == [
        "#ffffff",
        "#6fa8d2",
        "#d3e5f3",
        "#ffffff",
    ]
    labels = [label.get_text() for label in drawing.artists["legend"].get_texts()]
    assert labels[-2:] == ["outlier: member 18 (no contour)", "outlier: member 17"]


def test_maps_with_nothing_to_draw_and_wrong_dimensions():
    da = discs([9, 10, 11])
    for level in -99, 99:
        assert drawn(da, isovalue=level).artists["median"] is None
    assert not drawn(da * np.nan, isovalue=0).result.central.any()
    with pytest.raises(ValueError, match="two dimensions"):
        drawn(da, "x", isovalue=0)
