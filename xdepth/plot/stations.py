"""Where the flagged stations stand."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from ._facets import Drawing
from ._lines import NAMED, legend, name_points, names, relabelled
from ._maps import stretch
from ._oddness import colours_of, scores_of
from ._scales import around, compass, degree_ticks
from ._style import COLOURS, CROWD, GREY, axes

__all__ = ["outlier_map"]


def outlier_map(data: xr.Dataset, *, label: Hashable | None = None, ax: Any = None) -> Drawing:
    """Draw the stations where they stand, and name the flagged ones. Chunked data is computed.

    A station with several curves, such as one for each year, is flagged if any is. Its mark then
    grows with their number. A station without a score is hollow.

    Parameters
    ----------
    data : Dataset
        The result of any detector, with coordinates of longitude and latitude along one dimension.
    label : str, optional
        A coordinate that names the stations, if their own labels are codes.
    ax : Axes, optional
        It may hold a background in degrees, such as borders.

    Returns
    -------
    Drawing
        The ``figure``, ``ax``, ``artists`` by role, and each station's flags as ``result``.

    References
    ----------
    Mondon (2025), Figure 14.

    Examples
    --------
    >>> place = {"lon": ("site", [11.1, 11.4]), "lat": ("site", [46.0, 46.2]), "site": ["A", "B"]}
    >>> found = xr.Dataset({"outlier": ("site", [False, True]), "score": ("site", [0.2, 3])}, place)
    >>> [name.get_text() for name in found.depth.plot.outlier_map().artists["names"]]
    ['B']
    """
    if not isinstance(data, xr.Dataset) or "outlier" not in data:
        raise TypeError("outlier_map takes the Dataset that a detector, such as outliers, returns.")
    score, flags = scores_of(data, None)
    place = {compass(v): v for v in score.coords.values() if v.ndim == 1}
    if not {"east", "north"} <= set(place) or place["east"].dims != place["north"].dims:
        raise ValueError(
            f"outlier_map needs coordinates lon and lat along one of {score.dims}, but there are "
            f"only {list(score.coords)}. Add them with assign_coords."
        )
    x, y = around(place["east"].to_numpy().astype(float)), place["north"].to_numpy().astype(float)
    rows = place["east"].dims
    others = [name for name in score.dims if name not in rows]
    result = flags.astype(int).sum(others).rename("flagged")
    count, judged = result.values, score.notnull().any(others).values
    worst = np.lexsort((-colours_of(score)[1].fillna(-np.inf).max(others).values, -count))
    worst = worst[(count > 0)[worst] & ~np.isnan(x + y)[worst]]

    ax = axes(ax, layout="compressed")
    degree_ticks(ax.xaxis, "east")
    degree_ticks(ax.yaxis, "north")
    ax.set(xlabel="longitude", ylabel="latitude", aspect=stretch(y))
    ax.margins(0.1)
    size, plain = float(np.clip(6000 / len(x), 3, 22)), judged & (count == 0)
    crowd = {"lw": 0, "rasterized": len(x) > CROWD}
    sizes = 1.6 * size * np.sqrt(count[worst])
    artists = {
        "outliers": ax.scatter(
            x[worst],
            y[worst],
            sizes,
            COLOURS[0],
            zorder=3,
            label=f"flagged ({len(worst):,})",
            **crowd,
        ),
        "points": ax.scatter(x[plain], y[plain], size, GREY, label="not flagged", **crowd),
    }
    if not judged.all():
        hollow = {"facecolors": "none", "edgecolors": GREY, "lw": 0.6, "label": "no score"}
        artists["unscored"] = ax.scatter(x[~judged], y[~judged], size, **hollow)
    artists["legend"] = legend(ax, list(artists.values()))
    named = worst[:NAMED]
    labels = names(relabelled(result, label), rows, named)
    if others:
        labels = [f"{name} ({n}×)" for name, n in zip(labels, count[named], strict=True)]
    artists["names"] = name_points(ax, x[named], y[named], labels)
    return Drawing(ax.figure, ax, artists, result)
