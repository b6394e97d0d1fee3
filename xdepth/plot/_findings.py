"""Draw the default detector's findings: all in one panel, or one in each."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame import Frame
from .._frame.units import units_of
from ._abscissa import spanned
from ._lines import NAMED, flat, joined, legend, named_style, names, rows_of, worst_first
from ._panel import Panel
from ._scales import calendar_of, direction
from ._style import directions_kept, label_text, text

_PALE, _USUAL, _NEW, _SHADE = "#D4D4D4", "#DCDCDC", "#7F9DB5", (1, 0.8, 0.2, 0.22)
_EXPECTED: dict[str, Any] = {"color": "k", "lw": 0.9, "ls": (0, (3, 1.5)), "zorder": 5}
#: In heights of a panel, its width being four: the bold lines' length beyond which they are a
#: tangle, and the ups and downs beyond which one of them is smoothed.
_INK, _ROUGH = 36, 6


def named_findings(
    data: xr.DataArray, rows: Sequence[Hashable], found: xr.Dataset
) -> tuple[np.ndarray, list[str]]:
    """The outliers' flat positions, and labels for those that are named."""
    flagged = worst_first(flat(found["outlier"], rows), flat(found["score"], rows))
    named = flagged[:NAMED]
    kinds = flat(found["kind"], rows)[named]
    labels = names(data, rows, named) if rows else [_lone(data)] * len(named)
    return flagged, [f"{label}: {kind}" for label, kind in zip(labels, kinds, strict=True)]


def _lone(data: xr.DataArray) -> str:
    """A single curve's date or year, if selecting it has left one."""
    times = (v for v in data.coords.values() if not v.ndim and (calendar_of(v) or v.name == "year"))
    return next((label_text(time.values[()]) for time in times), "outlier")


class Findings:
    """The curves of one panel, the detector's detailed result, and what they were judged by."""

    def __init__(
        self, frame: Frame, data: xr.DataArray, found: xr.Dataset, baseline: xr.DataArray
    ) -> None:
        self._frame, self._data, self._found, self._baseline = frame, data, found, baseline
        self._dim = frame.grid[0]
        self._rows, self.values = rows_of(data, self._dim)
        self.flagged, self.labels = named_findings(data, self._rows, found)
        self.upright = direction(data[self._dim]) is not None
        self._bands: dict[Any, np.ndarray] = {}

    def together(self, ax: Any, detail: dict[str, Any]) -> dict[str, Any]:
        """All curves. The legend also explains the artists of ``detail``, a finding's panel."""
        panel = Panel(ax, self._data, self._dim)
        values = panel.arrange(self.values)
        usual = np.setdiff1d(np.flatnonzero(~np.isnan(values).all(axis=1)), self.flagged)
        rest = f"{len(usual):,} not flagged" if self.labels else f"no outlier in {len(usual):,}"
        rest = "not flagged" if len(values) == 1 else rest
        artists: dict[str, Any] = {}
        keys = {}
        if against := self._frame.reference is not None:
            known = panel.arrange(rows_of(self._baseline, self._dim)[1])
            artists["baseline"] = panel.curves(known, _PALE)
            keys[f"reference: {np.count_nonzero(~np.isnan(known).all(axis=1)):,} curves"] = _PALE
        colour, width = (_NEW, 1.4 if len(usual) == 1 else 0.7) if against else (_PALE, 0.7)
        behind = np.r_[usual, self.flagged[NAMED:]]
        artists["curves"] = panel.curves(values, colour, order=behind, width=width, zorder=2)
        keys = {rest: colour} | keys if len(usual) or not self.labels else keys

        odd = values[self.flagged]
        if len(odd) > NAMED:
            masks = (
                self._found["mask"]
                .transpose(*self._rows, self._dim)
                .values.reshape(len(values), -1)
            )
            odd[NAMED:][panel.arrange(masks[self.flagged[NAMED:]]) == 0] = np.nan
        artists["outliers"] = panel.named(odd, self.labels)
        artists |= self._stretches(panel, artists["outliers"])
        if len(values) == 1 or (len(self.labels) == 1 and not detail):
            at = self.flagged[0] if self.labels else 0
            artists["expected"] = [panel.line(self._of(panel, at)[1], **_EXPECTED)]
            if self.labels and (shade := self._shade(panel, at)):
                artists["stretch"] = shade
                shade.set_label(self._describe(panel, at).replace(", ", ",\n", 1))
        handles = [_key(color=colour, label=label) for label, colour in keys.items()]
        named = [_key(label=label, **_marked(k)) for k, label in enumerate(self.labels)]
        handles = [*named, *artists["outliers"][NAMED:], *handles]
        if artists["expected"] or detail:
            handles.append(_key(label="expected", **_EXPECTED))
        if len(artists["stems"]) > 1:
            handles.append(
                _key(label="stem: from the expected", color="k", marker="|", ms=9, ls="")
            )
        if artists["smoothed"]:
            handles.append(_key(label="rough stretches are smoothed", ls=""))
        shades = (detail.get("usual"), (detail or artists).get("stretch"))
        artists["legend"] = legend(ax, handles + [shade for shade in shades if shade])
        return artists

    def alone(self, ax: Any, rank: int) -> dict[str, Any]:
        """The finding of this rank, against its expected curve and the range of its sample."""
        with directions_kept(ax):
            panel, at = Panel(ax, self._data, self._dim), self.flagged[rank]
            ax.tick_params(labelsize="small")
            if panel.value_axis.get_scale() == "linear":
                ax.locator_params(panel.value_axis.axis_name, nbins=4)
            curve, expected, odd = self._of(panel, at)
            near = _surroundings(odd) & spanned(~np.isnan(curve))
            shown = np.where(near, [curve, expected, *self._usual(panel, at)], np.nan)
            curve, expected, *sample = shown
            thin, colour = (
                1 if _length(curve) < 15 * (np.nanmax(curve) - np.nanmin(curve)) else 0.6,
                named_style(rank)["color"],
            )
            whose = "sample" if self._frame.reference is None else "reference"
            artists = {
                "ax": ax,
                "stretch": self._shade(panel, at),
                "usual": panel.band(sample[0], sample[1], fc=_USUAL, label=f"90% of the {whose}"),
                "expected": panel.line(expected, **_EXPECTED | {"lw": 0.9 * thin, "zorder": 3}),
                "curve": panel.line(curve, color=colour, lw=1.4 * thin, zorder=4),
            }
        title = f"{self.labels[rank]}\n{self._describe(panel, at)}"
        ax.set_title(title, size="small", loc="left", y=1)
        return artists

    def _stretches(self, panel: Panel, lines: list[Any]) -> dict[str, list[Any]]:
        """Fade the named curves, and bring out their odd stretches while there is ink."""
        drawn: dict[str, list[Any]] = {"stretches": [], "smoothed": [], "stems": [], "expected": []}
        height = np.ptp(panel.ax.dataLim.intervalx if panel.upright else panel.ax.dataLim.intervaly)
        ink, several = _INK * height, len(self.labels) > 1
        for rank, (at, line) in enumerate(zip(self.flagged[:NAMED], lines, strict=False)):
            line.set(lw=0.6, alpha=max(0.2, len(self.labels) ** -1.3), zorder=3)
            *pair, odd = self._of(panel, at)
            style, (curve, expected) = named_style(rank), np.where(odd, pair, np.nan)
            if rough := several and _length(curve) > _ROUGH * height:
                curve, expected = (_running_mean(each) for each in (curve, expected))
            if (apart := np.nan_to_num(abs(curve - expected))).any():
                peak = apart.argmax()
                stem = panel.xy(panel.x[[peak, peak]], [expected[peak], curve[peak]])
                drawn["stems"] += panel.ax.plot(
                    *stem, markevery=[1], lw=0.6, zorder=6, **_marked(rank)
                )
            if (cost := _length(curve) + 4 * height * odd.mean()) > ink and rank:
                continue
            ink -= cost
            drawn["stretches"].append(panel.line(curve, lw=1.4, zorder=5 - rank / NAMED, **style))
            drawn["smoothed"] += drawn["stretches"][-1:] if rough else []
            if several and len(self.labels) <= 3 and odd.sum() > 1:
                drawn["expected"].append(panel.line(expected, **_EXPECTED))
                panel.band(curve, expected, fc=style["color"], alpha=0.15, zorder=2.5)
        return drawn

    def _where(self, at: int) -> dict[Hashable, int]:
        sizes = [self._data.sizes[name] for name in self._rows]
        return dict(zip(self._rows, map(int, np.unravel_index(at, sizes)), strict=True))

    def _get(self, name: str, at: int) -> np.ndarray:
        return self._found.variables[name].isel(self._where(at), missing_dims="ignore").values

    def _of(self, panel: Panel, at: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A curve, its expected curve, and the points of its odd stretch."""
        curve, expected = joined(
            panel.x, panel.arrange([self.values[at], self._get("expected", at)])
        )
        return curve, expected, panel.between(self._get("odd_start", at), self._get("odd_end", at))

    def _shade(self, panel: Panel, at: int) -> Any:
        if not (odd := self._of(panel, at)[2]).any():
            return None
        return panel.span(odd, color=_SHADE, lw=1, zorder=2.2, label="odd stretch")

    def _describe(self, panel: Panel, at: int) -> str:
        """Such as "+8.2 °C, 2 Mar to 9 Mar"."""
        curve, _, odd = self._of(panel, at)
        if not odd.any():
            return ""
        excess = float(f"{self._get('excess', at):.3g}")
        size = ("−" if excess < 0 else "+") + f"{abs(excess):,g}"
        whole = odd[~np.isnan(curve)].all()
        units = text(units_of(self._data) or "")
        return f"{size} {units}".strip() + (" throughout" if whole else f", {panel.write(odd)}")

    def _usual(self, panel: Panel, at: int) -> np.ndarray:
        """The 5% and 95% quantiles of the sample that judged this curve."""
        problem = {k: i for k, i in self._where(at).items() if k in self._frame.batch}
        if (key := tuple(problem.values())) not in self._bands:
            sample = self._baseline.isel(problem, missing_dims="ignore")
            values = joined(panel.x, panel.arrange(rows_of(sample, self._dim)[1]))
            last = np.count_nonzero(~np.isnan(values), axis=0) - 1
            ranks = np.rint(np.outer([0.05, 0.95], last)).astype(int)
            self._bands[key] = np.take_along_axis(np.sort(values, axis=0), ranks, 0)
        return self._bands[key]


def _surroundings(odd: np.ndarray) -> np.ndarray:
    """The points to show: all, unless a brief stretch would be lost in a long curve."""
    at = np.flatnonzero(odd)
    reach = max(25, 2 * len(at))
    if not len(at) or len(odd) < max(200, 5 * reach):
        return np.ones(len(odd), bool)
    return abs(np.arange(len(odd)) - np.clip(at.mean(), reach, len(odd) - reach)) <= reach


def _length(curve: np.ndarray) -> float:
    return float(np.nansum(abs(np.diff(curve))))


def _running_mean(curve: np.ndarray) -> np.ndarray:
    window = pd.Series(curve).rolling(len(curve) // 24 * 2 + 1, min_periods=1, center=True)
    return np.where(np.isnan(curve), np.nan, window.mean())


def _marked(rank: int) -> dict[str, Any]:
    return named_style(rank) | {"marker": "os"[rank // 6], "ms": 4}


def _key(**style: Any) -> Any:
    from matplotlib.lines import Line2D

    return Line2D([], [], **style)
