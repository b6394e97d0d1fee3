"""Read what a plot shows."""

import numpy as np
import pandas as pd
import xarray as xr


def ticks(axis):
    """The visible ticks as pairs of text and place, in the order of the places."""
    axis.figure.draw_without_rendering()
    low, high = sorted(axis.get_view_interval())
    pairs = zip(axis.get_majorticklabels(), axis.get_majorticklocs(), strict=True)
    return [(label.get_text(), at) for label, at in pairs if low <= at <= high]


def written(axis):
    return [label for label, _ in ticks(axis)]


def legend_of(ax):
    return [label.get_text() for label in ax.get_legend().get_texts()]


def days(count=70, seed=0):
    """Hourly load from Monday 1 January 2024."""
    hours = np.arange(24)
    values = 50 + 9 * np.sin(hours / 4) + np.random.default_rng(seed).normal(size=(count, 24))
    coords = {
        "date": pd.date_range("2024", periods=count),
        "time_of_day": pd.to_timedelta(hours, "h"),
    }
    return xr.DataArray(values, coords, name="load", attrs={"units": "MW"})
