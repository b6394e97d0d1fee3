"""Densities in the Bayes space, and invariant coordinate selection."""

from .bayes import bayes_mean, clr, density_trend, inverse_clr
from .coordinates import ics
from .distances import ics_outliers
from .smoothing import densities
from .transforms import log_quantile_density, quantile_function

__all__ = [
    "bayes_mean",
    "clr",
    "densities",
    "density_trend",
    "ics",
    "ics_outliers",
    "inverse_clr",
    "log_quantile_density",
    "quantile_function",
]
