"""Find the stations whose temperature distribution changes oddly.

    python examples/density_trends.py --out figures
    python examples/density_trends.py --daily trentino_daily.nc --out figures
    python examples/density_trends.py --densities vietnam_temperature_densities.nc --out figures

Without a file it uses a simulated network, in which three stations are known to be odd.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import xarray as xr

import xdepth


def odd_stations(
    density: xr.DataArray, slope: xr.DataArray, station: str, value: str = "value"
) -> xr.Dataset:
    """Compare the stations' slopes."""
    result = slope.depth.ics_outliers(value)
    years = density.notnull().all(value).sum("year")
    print(
        f"{int(result.distance.count())} of {density.sizes[station]} {station}s have a trend. "
        f"Coordinates selected: {int(result.selected.sum())}; cut-off {float(result.cutoff):.1f}."
    )
    table = xr.Dataset({"distance": result.distance, "years": years}).to_dataframe()
    print(table[result.outlier.values].sort_values("distance", ascending=False).round(1))
    return result


def odd_years(density: xr.DataArray, value: str) -> None:
    """Compare the yearly densities of a region directly, in all dimensions and in the first 8."""
    for rank in 12, 8:
        result = density.depth.ics_outliers(value, space="bayes", rank=rank)
        counts = result.outlier.sum("province").to_series()
        print(f"rank={rank}: provinces flagged by year: {counts[counts > 0].to_dict()}")


def draw(
    density: xr.DataArray, slope: xr.DataArray, result: xr.Dataset, value: str, out: Path
) -> None:
    """Save the farthest station's densities, the slopes, and the views of the result."""
    out.mkdir(parents=True, exist_ok=True)
    farthest = density.isel(result.distance.argmax(...))
    label = "name" if "name" in result.coords else None
    drawings = {
        "densities": farthest.depth.plot.densities(value, col="decade"),
        "mean_slope": slope.depth.bayes_mean(value).depth.plot.slope_densities(value),
        "slopes": slope.depth.plot.slope_densities(value, outliers=result, label=label),
        "scree": result.depth.plot.scree(),
        "eigendensities": result.depth.plot.eigendensities(),
        "scores": result.depth.plot.ics_scores(label=label),
        "distances": result.depth.plot.ics_distances(label=label),
    }
    if "lon" in result.coords:
        drawings["map"] = result.depth.plot.outlier_map(label=label)
    for name, drawing in drawings.items():
        drawing.figure.savefig(out / f"{name}.png", dpi=120)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--daily", type=Path, help="netCDF file with tasmax(station, time)")
    source.add_argument("--densities", type=Path, help="the file of Vietnamese yearly densities")
    parser.add_argument("--out", type=Path, help="folder for the figures")
    options = parser.parse_args(arguments)

    station, value = "station", "value"
    if options.densities:
        density = xr.load_dataset(options.densities).tmax_density
        station, value = "province", "tmax"
        print("Yearly densities of climate region S3")
        odd_years(density.sel(province=density.climate_region == "S3"), value)
    elif options.daily:
        tasmax = xr.load_dataset(options.daily).tasmax
        density = tasmax.depth.fold("time", period="year").depth.densities("day")
    else:
        density = xdepth.datasets.warming_network(late=0.3).depth.densities("day")
    slope = density.depth.density_trend("year", value=value)
    result = odd_stations(density, slope, station, value)
    if options.out:
        draw(density, slope, result, value, options.out)


if __name__ == "__main__":
    main()
