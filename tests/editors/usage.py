"""A user's script, which ``make lint`` gives to mypy. Each ignored error must occur."""

# mypy: warn-unused-ignores

from typing import assert_type

import xarray as xr

import xdepth


def right(da: xr.DataArray, ds: xr.Dataset) -> None:
    assert_type(xdepth.mbd(da, "t", sample=["year", "member"], weights="std"), xr.DataArray)
    assert_type(xdepth.mbd(ds, "t", reference=ds), xr.Dataset)
    assert_type(xdepth.deepest(ds, "t", method=xdepth.band), xr.Dataset)
    assert_type(xdepth.mbd(da, "t", reference=xdepth.Reference(da, "t")), xr.DataArray)
    assert_type(xdepth.fold(ds, "time"), xr.Dataset)
    assert_type(xdepth.outliers(da, "t", reference=da), xr.Dataset)
    assert_type(xdepth.datasets.station_network(), xr.DataArray)
    assert_type(
        xdepth.classify.DDClassifier(dim="t").fit(da, "label"), xdepth.classify.DDClassifier
    )
    assert_type(xdepth.__version__, str)
    xdepth.plot.rainbow(da, "t").figure.show()
    xdepth.skfda.to_fdatagrid(da, "t")
    xdepth.skfda.Depth("mbd")


def accessor(da: xr.DataArray, ds: xr.Dataset) -> None:
    assert_type(xdepth.DepthAccessor(da).mbd("t"), xr.DataArray)
    assert_type(xdepth.DepthAccessor(ds).mbd("t"), xr.Dataset)
    depth: xdepth.DepthAccessor[xr.DataArray] = da.depth
    assert_type(depth.outliers("t"), xr.Dataset)
    depth.plot.rainbow("t").figure.show()
    depth.mdb("t")  # type: ignore[attr-defined]
    depth.mbd("t", wieghts="std")  # type: ignore[call-arg]
    xdepth.DepthAccessor(ds).outliers("t")  # type: ignore[misc]


def wrong(da: xr.DataArray, ds: xr.Dataset) -> None:
    xdepth.mdb(da, "t")  # type: ignore[attr-defined]
    xdepth.mbd(da, "t", wieghts="std")  # type: ignore[call-arg]
    xdepth.mbd(da, "t", weights="sdt")  # type: ignore[arg-type]
    xdepth.mbd(da.values, "t")  # type: ignore[type-var]
    xdepth.outliers(ds, "t")  # type: ignore[arg-type]
    xdepth.plot.rainbow(da, "t", colour="red")  # type: ignore[call-arg]
    xdepth.classify.DDClassifier(dims="t")  # type: ignore[call-arg]
    xdepth.datasets.station_network(station=3)  # type: ignore[call-arg]
    xdepth.skfda.Dpeth()  # type: ignore[attr-defined]
