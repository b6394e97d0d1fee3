"""Write the real records that ``xdepth.datasets`` ships.

    python scripts/extracts.py FOLDER

FOLDER holds the sources that the tests on real data read. Each extract is netCDF-3, packed and
gzipped, which xarray opens with scipy alone.
"""

import gzip
import sys
from pathlib import Path

import pandas as pd
import xarray as xr

TARGET = Path(__file__).parents[1] / "xdepth/datasets/data"
STATIONS = {
    "Death Valley": "USC00042319",
    "Kettleman": "USC00044534",
    "Los Angeles": "USW00023174",
    "San Diego": "USW00093107",
    "San Francisco": "USW00023234",
}


def packed(
    values: xr.DataArray, long_name: str, units: str, step: float, dtype: str = "int16"
) -> xr.DataArray:
    values = values.drop_attrs().assign_attrs(long_name=long_name, units=units)
    values.encoding = {"dtype": dtype, "scale_factor": step, "_FillValue": -32768}
    return values


def germany(folder: Path) -> xr.Dataset:
    table = pd.read_csv(folder / "data/germany_price_load_2025.csv", parse_dates=["time_utc"])
    ds = table.set_index("time_utc").tz_convert(None).rename_axis("time").to_xarray()
    wind = ds.wind_onshore_mw + ds.wind_offshore_mw
    return xr.Dataset(
        {
            "price": packed(ds.price_eur_mwh, "day-ahead price", "EUR/MWh", 0.01, "int32"),
            "demand": packed(ds.load_mw / 1000, "load", "GW", 0.01),
            "solar": packed(ds.solar_mw / 1000, "solar power", "GW", 0.01),
            "wind": packed(wind / 1000, "wind power", "GW", 0.01),
        },
        attrs={"credit": "Bundesnetzagentur | SMARD.de", "licence": "CC BY 4.0"},
    )


def california(folder: Path) -> xr.Dataset:
    years = xr.load_dataset(folder / "labelled/ghcn_years.nc")
    time = pd.date_range("1961", "2024-12-31", name="time")
    common = time[(time.month != 2) | (time.day != 29)]  # The source has 365 days a year.
    records = []
    for code in STATIONS.values():
        own = years.isel(curve=years.group == f"{code}-TMAX")
        own = own.assign_coords(curve=own.time.dt.year).reindex(curve=time.year.unique().values)
        days = {name: ("time", own[name].values.ravel()) for name in ("values", "flag")}
        records.append(xr.Dataset(days, {"time": common}).reindex(time=time))
    ds = xr.concat(records, pd.Index(list(STATIONS), name="station", dtype=object))
    return xr.Dataset(
        {
            "tasmax": packed(ds["values"], "daily maximum temperature", "°C", 0.1),
            "flagged": ds.flag > 0,
        },
        attrs={
            "credit": "NOAA NCEI, GHCN-Daily (doi:10.7289/V5D21VHZ)",
            "licence": "US government data, in the public domain",
            "stations": ", ".join(STATIONS.values()),
        },
    )


def vancouver(folder: Path) -> xr.Dataset:
    ds = xr.load_dataset(folder / "data/ahccd_1950-2013.nc").sel(location="Vancouver", drop=True)
    ds = ds.convert_calendar("standard", use_cftime=False).drop_encoding()
    return xr.Dataset(
        {"pr": packed(ds.pr, "precipitation", "mm/day", 0.01)},
        attrs={
            "credit": "Environment and Climate Change Canada, AHCCD",
            "licence": "Open Government Licence - Canada",
        },
    )


def argo_float(folder: Path) -> xr.Dataset:
    ds = xr.load_dataset(folder / "data/5900865_prof.nc").rename(N_PROF="cycle", N_LEVELS="level")
    return xr.Dataset(
        {
            "pressure": packed(ds.PRES, "pressure", "dbar", 0.1),
            "temperature": packed(ds.TEMP, "temperature", "°C", 0.001),
            "salinity": packed(ds.PSAL, "salinity", "psu", 0.001, "int32"),
            "flagged": ds.PSAL_QC == b"4",
        },
        {
            "cycle": ds.CYCLE_NUMBER.values.astype(int),
            "time": ("cycle", ds.JULD.dt.round("D").data),
        },
        {
            "credit": "International Argo Program (doi:10.17882/42182); CSIRO",
            "licence": "freely available without restriction",
        },
    )


if __name__ == "__main__":
    TARGET.mkdir(exist_ok=True)
    for make in germany, california, vancouver, argo_float:
        content = make(Path(sys.argv[1])).to_netcdf(engine="scipy")
        (TARGET / f"{make.__name__}.nc.gz").write_bytes(gzip.compress(content, mtime=0))
