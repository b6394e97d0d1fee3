"""The keywords that all functions share: their types and their documentation."""

import inspect
import textwrap
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr

Dims = Hashable | Iterable[Hashable]
Weights = Literal["equal", "trapezoid", "std", "volume"] | xr.DataArray | np.ndarray | None
Phi = Callable[[float], float] | None
Context = Literal["auto"] | None
Given = xr.DataArray | xr.Dataset | None


class Options(NamedTuple):
    """The shared keywords that say how much each value counts, and how exactly."""

    weights: Weights = None
    phi: Phi = None
    min_coverage: float | None = None
    component_weights: Any = None
    tolerance: float | None = None
    sample_weights: Any = None

    @property
    def by_spread(self) -> bool:
        """Whether the weights of grid points depend on the sample's values."""
        return isinstance(self.weights, str) and self.weights in ("std", "volume")

    @property
    def described(self) -> dict[str, Any]:
        """The attributes that record how the grid points and the curves were weighted."""
        names = "weights", "phi", "min_coverage", "sample_weights"
        return {name: getattr(self, name) for name in names}


KEYWORDS = {
    "data": """data : DataArray
    The curves. NaN is unobserved.""",
    "dim": """dim : str or sequence of str
    The dimension that a curve runs along, or several for maps.""",
    "sample": """sample : str or sequence of str, optional
    The dimensions whose curves are compared with each other; by default all the others.
    Dimensions left over index independent problems.""",
    "reference": """reference : DataArray or Reference, optional
    Score the data against this sample, not against itself. ``sample`` then names dimensions
    of the reference; its other dimensions are matched with the data's by label.""",
    "weights": """weights : {"equal", "trapezoid", "std", "volume"} or DataArray, optional
    The weight of each grid point; by default its distance to the nearest other label.
    "std" and "volume" multiply that by the sample's standard deviation, or by the length of
    the interval where its halfspace depth exceeds 1/4.""",
    "sample_weights": """sample_weights : DataArray, Series, array or str, optional
    How much each curve of the sample counts, on any scale, or a coordinate that says so. A band
    counts by the product of its curves' weights. A curve of weight 0 is in no sample.""",
    "phi": """phi : callable, optional
    Turns the observed share q of the sample at a grid point, a float, into a factor on the
    point's weight. By default q itself.""",
    "min_coverage": """min_coverage : float, optional
    Use ``max(q - min_coverage, 0)`` as ``phi``. At 1, only points that all curves have count.""",
    "component": """component : str, optional
    The dimension that holds the components of a multivariate curve.""",
    "component_weights": """component_weights : DataArray, mapping or sequence, optional
    Weights for the average over the components on which a curve is observed; by default equal.""",
    "context": """context : "auto" or None, default "auto"
    Where the sample is labelled by dates or years, allow for weekday, season and slow drift, each
    only if it predicts held-out curves better. None treats the curves as exchangeable.""",
    "given": """given : DataArray or Dataset, optional
    Covariates, per curve or per value, matched by label with the data and with any reference.
    Numbers act smoothly; text and booleans are categories. They may have gaps.""",
    "neighbours": """neighbours : str, optional
    A dimension of independent problems, such as "station", whose other members at the same time
    explain a curve. The best ones are learnt from the data, and may come and go. It is left
    out of the default ``sample``.""",
    "estimator": """estimator : {"count", "ecdf"}, default "count"
    "count" is the sample version, which treats ties and both directions alike. "ecdf" puts the
    empirical distribution function into the population formula, as the R package fdaPOIFD does.""",
    "method": """method : str, callable or DataArray, optional
    The depth to use: its name, a function with these keywords, or depths already computed.""",
    "tolerance": """tolerance : float, optional
    For data chunked across the sample: allow this much absolute error, in exchange for two
    streaming passes. By default the result is exact.""",
    "rng": """rng : int or Generator, optional
    The source of random numbers. The default is a fixed seed.""",
}


POINTS = """data : DataArray
    The points. One with a missing coordinate has depth NaN and is left out of the sample.
dim : str or sequence of str
    The dimension that holds a point's coordinates.
sample : str or sequence of str, optional
    The dimensions whose points are compared with each other; by default all the others.
    Dimensions left over index independent problems."""


def fill_docstring(func: Callable[..., Any]) -> str | None:
    """Fill in ``{points}``, and as ``{shared}`` the shared keywords that the docstring lacks."""
    if func.__doc__ is None:
        return None
    text = inspect.cleandoc(func.__doc__).replace("{points}", POINTS)
    entries = [
        textwrap.dedent(KEYWORDS[name])
        for name in inspect.signature(func).parameters
        if name in KEYWORDS and f"\n{name} : " not in text
    ]
    return text.replace("{shared}", "\n".join(entries))
