"""Names beside points. Import this when drawing, since it needs matplotlib."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist

from ._style import GREY

#: Where a name may stand, in points from its mark: to the right or the left, and how far up.
_PLACES = np.array(
    [(side, sign * up) for up in range(0, 63, 9) for sign in (1, -1) for side in (6, -6)]
)


class Notes(Artist):
    """Places the names anew at each drawing, when the layout and the limits are known."""

    zorder = -np.inf

    def __init__(self, ax: Any, points: np.ndarray, labels: Sequence[str]) -> None:
        super().__init__()
        style = {"textcoords": "offset points", "fontsize": 7, "va": "center", "in_layout": False}
        style["bbox"] = {"fc": "w", "alpha": 0.6, "lw": 0, "pad": 0.5}
        leader = {"arrowstyle": "-", "lw": 0.4, "color": GREY, "shrinkA": 0, "shrinkB": 2}
        self.points = points
        self.notes = [
            ax.annotate(
                label, point, (6, 0), arrowprops=leader | {"patchA": None}, zorder=7, **style
            )
            for point, label in zip(points, labels, strict=False)
        ]
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        unit = ax.figure.dpi / 72
        points, (low, high) = (
            ax.transData.transform(self.points) / unit,
            ax.bbox.get_points() / unit,
        )
        taken = np.stack([points - 3, points + 3], axis=1)
        for point, note in zip(points, self.notes, strict=False):
            name, font = note.get_text(), note.get_fontproperties()
            size = np.array(
                [renderer.get_text_width_height_descent(name, font, False)[0] / unit, 8]
            )
            starts = point + _PLACES - size * np.c_[_PLACES[:, 0] < 0, np.full(len(_PLACES), 0.5)]
            ends = starts + size
            overlaps = ((starts[:, None] < taken[:, 1]) & (ends[:, None] > taken[:, 0])).all(axis=2)
            best = np.argmin(
                overlaps.sum(axis=1) + 4 * ((starts < low) | (ends > high)).any(axis=1)
            )
            taken = np.concatenate([taken, [[starts[best], ends[best]]]])
            side, up = _PLACES[best]
            note.set(position=(side, up), ha="left" if side > 0 else "right")
            note.arrow_patch.set_visible(bool(up))
