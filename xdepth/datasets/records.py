"""Small extracts of real records, as ``scripts/extracts.py`` writes them."""

from pathlib import Path

import xarray as xr

__all__ = ["argo_float", "california", "germany", "vancouver"]


def _load(name: str) -> xr.Dataset:
    path = Path(__file__).parent / "data" / f"{name}.nc.gz"
    return xr.load_dataset(path, engine="scipy").drop_encoding()


def germany() -> xr.Dataset:
    """Germany's electricity market in 2025, hour by hour.

    From Bundesnetzagentur | SMARD.de, under CC BY 4.0. Power is rounded to 10 MW, and onshore and
    offshore wind are added up.

    Returns
    -------
    Dataset
        The day-ahead ``price`` in EUR/MWh, and ``demand``, ``solar`` and ``wind`` in GW. ``time``
        is UTC; fold it with ``tz="Europe/Berlin"``.

    Examples
    --------
    >>> market = xdepth.datasets.germany()
    >>> xdepth.fold(market.price, period="day", tz="Europe/Berlin").shape
    (365, 24)
    """
    return _load("germany")


def california() -> xr.Dataset:
    """Daily maximum temperature at five stations in California, 1961 to 2024, faults included.

    From NOAA's GHCN-Daily (doi:10.7289/V5D21VHZ), whose US observations are in the public domain.
    29 February is left out, and so are years that are less than half observed.

    Returns
    -------
    Dataset
        ``tasmax`` in °C along ``station`` and ``time``, and whether NOAA's checks ``flagged`` it.

    Examples
    --------
    >>> tasmax = xdepth.datasets.california().tasmax
    >>> tasmax.sel(station="Death Valley", time="2021-07-09").round(1).item()
    54.4
    """
    return _load("california")


def vancouver() -> xr.Dataset:
    """Daily precipitation at Vancouver, 1950 to 2013, without 29 February.

    From the Adjusted and Homogenized Canadian Climate Data of Environment and Climate Change
    Canada. Contains information licensed under the Open Government Licence – Canada.

    Returns
    -------
    Dataset
        ``pr`` in mm/day along ``time``.

    Examples
    --------
    >>> xdepth.fold(xdepth.datasets.vancouver().pr).shape
    (64, 366)
    """
    return _load("vancouver")


def argo_float() -> xr.Dataset:
    """The 80 raw profiles of Argo float 5900865, south of Java from 2005 to 2007.

    These data were collected and made freely available by the International Argo Program and the
    national programs that contribute to it (doi:10.17882/42182). The float is CSIRO's.

    Returns
    -------
    Dataset
        ``pressure``, ``temperature`` and ``salinity`` along ``cycle`` and ``level``, and whether
        Argo's quality control ``flagged`` the salinity as bad.

    Examples
    --------
    >>> dict(xdepth.datasets.argo_float().sizes)
    {'cycle': 80, 'level': 71}
    """
    return _load("argo_float")
