"""Draw the default detector's findings: all in one panel, or one in each."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._frame import Frame
from .._frame.units import units_of
from .._model.robust import nearest_quantiles
from ._abscissa import spanned
from ._lines import (
    NAMED,
    date_left,
    flat,
    joined,
    key,
    legend,
    named_style,
    names,
    rows_of,
    worst_first,
)
from ._panel import Panel
from ._scales import direction
from ._style import axis_label, difference_label, directions_kept, signed

_PALE, _USUAL, _NEW, _SHADE = "#D4D4D4", "#DADADA", "#7F9DB5", "#FFF2CC"
_EXPECTED: dict[str, Any] = {"color": "k", "lw": 0.9, "ls": (0, (3, 1.5)), "zorder": 5}
#: In heights of a panel, its width being four: the bold lines' length beyond which they are a
#: tangle, and the ups and downs beyond which one of them is smoothed.
_INK, _ROUGH = 36, 6
#: The most long stretches in bold, and the share of a curve below which a stretch is brief.
_BOLD, _BRIEF = 6, 0.2
#: A mean departure below this share of its panel's height would be lost, and is drawn by itself.
_SLIGHT = 0.1
#: These kinds show in the values themselves, however near the expected ones they are.
_IN_VALUES = "stuck", "copied", "mistimed"
#: So many curves tell the usual departures.
_ENOUGH = 1000


def named_findings(
    data: xr.DataArray, rows: Sequence[Hashable], found: xr.Dataset
) -> tuple[np.ndarray, list[str]]:
    """The outliers' flat positions, and labels for those that are named."""
    flagged = worst_first(flat(found["outlier"], rows), flat(found["score"], rows))
    named = flagged[:NAMED]
    kinds = flat(found["kind"], rows)[named]
    labels = names(data, rows, named) if rows else [date_left(data) or "outlier"] * len(named)
    return flagged, [f"{label}: {kind}" for label, kind in zip(labels, kinds, strict=True)]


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
        # Among many stations' weather, only the departures show what neighbours reveal.
        self._less = "neighbours" in found and frame.reference is None and len(self.values) > 1
        self._bands: dict[Any, tuple[np.ndarray, Any]] = {}

    def together(self, ax: Any, detail: dict[str, Any]) -> dict[str, Any]:
        """All curves. The legend also explains the artists of ``detail``, a finding's panel."""
        panel = Panel(ax, self._data, self._dim)
        values = panel.arrange(
            self.values - self._curves("expected") if self._less else self.values
        )
        if self._less:
            panel.value_axis.set_label_text(axis_label(self._data, form="{}, less the expected"))
        usual = np.setdiff1d(np.flatnonzero(~np.isnan(values).all(axis=1)), self.flagged)
        rest = f"{len(usual):,} not flagged" if self.labels else f"no outlier in {len(usual):,}"
        rest = "not flagged" if len(values) == 1 else rest
        artists: dict[str, Any] = {}
        keys = {}
        if against := self._frame.reference is not None:
            known = panel.arrange(rows_of(self._baseline, self._dim)[1])
            artists["baseline"] = panel.curves(known, _PALE)
            keys[f"reference: {np.count_nonzero(~np.isnan(known).all(axis=1)):,} curves"] = _PALE
        crowd, named = known if against else values[usual], values[self.flagged[:NAMED]]
        named = values if against else named
        # A wild finding may leave this panel if it has one of its own.
        kept = panel.focus(values, crowd, named, whole=not detail)
        colour, width = (_NEW, 1.4 if len(usual) == 1 else 0.7) if against else (_PALE, 0.7)
        behind = np.r_[usual, self.flagged[NAMED:]]
        artists["curves"] = panel.curves(kept, colour, order=behind, width=width, zorder=2)
        keys = {rest: colour} | keys if len(usual) or not self.labels else keys

        odd = np.r_[values[self.flagged[:NAMED]], kept[self.flagged[NAMED:]]]
        if len(odd) > NAMED and "mask" in self._found:
            masks = self._curves("mask")[self.flagged[NAMED:]]
            odd[NAMED:][panel.arrange(masks) == 0] = np.nan
        artists["outliers"] = panel.named(odd, self.labels)
        artists |= self._stretches(panel, artists["outliers"])
        if len(values) == 1 or (len(self.labels) == 1 and not detail):
            at = self.flagged[0] if self.labels else 0
            artists["expected"] = [panel.line(self._among(panel, at)[1], **_EXPECTED)]
            if self.labels and (shade := self._shade(panel, self._of(panel, at)[2])):
                artists["stretch"] = shade
                shade.set_label(self._describe(panel, at).replace(", ", ",\n", 1))
        handles = [key(label, color=colour) for label, colour in keys.items()]
        handles = [*artists.pop("keys"), *artists["outliers"][NAMED:], *handles]
        if artists["expected"] or detail:
            handles.append(key("expected", **_EXPECTED))
        if len(artists["stems"]) > 1:
            handles.append(key("stem: from the expected", color="k", marker="|", ms=9, ls=""))
        if artists["smoothed"]:
            handles.append(key("rough stretches are smoothed", ls=""))
        if panel.cut:
            handles.append(key("wild values run off the axis", ls=""))
        shades = (detail.get("usual"), (detail or artists).get("stretch"))
        artists["legend"] = legend(ax, handles + [shade for shade in shades if shade])
        return artists

    def alone(self, ax: Any, rank: int) -> dict[str, Any]:
        """The finding of this rank, against its expected curve and what is usual around that."""
        with directions_kept(ax):
            panel, at = Panel(ax, self._data, self._dim), self.flagged[rank]
            ax.tick_params(labelsize="small")
            if panel.value_axis.get_scale() == "linear":
                ax.locator_params(panel.value_axis.axis_name, nbins=5)
            curve, expected, odd = self._of(panel, at)
            kind, focus = str(self._get("kind", at)), odd
            if kind == "mistimed" and odd.any():  # A lag of one step needs a close look.
                focus = np.arange(len(odd)) == np.nan_to_num(abs(curve - expected) * odd).argmax()
            near = _surroundings(focus) & spanned(~np.isnan(curve))
            shown = np.where(near, [curve, expected, *self._usual(panel, at, expected)], np.nan)
            apart = abs(curve - expected)[odd & ~np.isnan(curve - expected)]
            name = axis_label(self._data, 28)
            slight = apart.any() and apart.mean() < _SLIGHT * _height(shown)
            if slight := slight and kind not in _IN_VALUES:
                shown, name = shown - expected, difference_label("less the expected", self._data)
            panel.value_axis.set_label_text(name)
            curve, expected, lower, upper = shown
            thin = 1 if _length(curve) <= 15 * _height(curve) else 0.6
            colour = named_style(rank)["color"]
            usual = "usual departures" if self._frame.reference is None else "the reference"
            artists = {
                "ax": ax,
                "stretch": self._shade(panel, odd & near),
                "expected": panel.line(expected, **_EXPECTED | {"lw": 0.9 * thin, "zorder": 3}),
                "curve": panel.line(curve, color=colour, lw=1.4 * thin, zorder=4),
            }
            if np.isfinite(lower).any():
                artists["usual"] = panel.band(lower, upper, fc=_USUAL, label=f"90% of {usual}")
            if slight:
                reach = max(1.1 * apart.max(), 3 * apart.mean())
                ax.set(**{f"{panel.value_axis.axis_name}bound": (-reach, reach)})
        title = f"{self.labels[rank]}\n{self._describe(panel, at)}"
        ax.set_title(title, size="small", loc="left", y=1)
        return artists

    def _stretches(self, panel: Panel, lines: list[Any]) -> dict[str, list[Any]]:
        """Fade the named curves, and bring out their odd stretches while there is ink."""
        roles = "stretches", "smoothed", "stems", "expected", "keys"
        drawn: dict[str, list[Any]] = {role: [] for role in roles}
        axis = panel.value_axis
        height = np.ptp(axis.get_view_interval() if panel.cut else axis.get_data_interval())
        ink, several, few = _INK * height, len(self.labels) > 1, len(self.labels) <= 3
        for rank, (at, line) in enumerate(zip(self.flagged[:NAMED], lines, strict=False)):
            *pair, odd = self._among(panel, at)
            style, (curve, expected) = named_style(rank), np.where(odd, pair, np.nan)
            faint = _length(pair[0]) > _ROUGH * height
            line.set(lw=0.6, alpha=max(0.2 if faint else 0.6, len(self.labels) ** -1.3), zorder=3)
            if rough := several and _length(curve) > _ROUGH * height:
                curve, expected = (_running_mean(each, 24) for each in (curve, expected))
            cost, brief = _length(curve) + 4 * height * odd.mean(), odd.mean() < _BRIEF
            if bold := not rank or (cost <= ink and (brief or rank < _BOLD)):
                ink -= cost
                drawn["stretches"].append(
                    panel.line(curve, lw=1.4, zorder=5 - rank / NAMED, **style)
                )
                drawn["smoothed"] += drawn["stretches"][-1:] if rough else []
            if bold and several and few and odd.sum() > 1:
                drawn["expected"].append(panel.line(expected, **_EXPECTED))
                panel.band(curve, expected, fc=style["color"], alpha=0.15, zorder=2.5)
            apart = np.nan_to_num(abs(curve - expected))
            if apart.any() and (few or brief or (faint and not bold)):
                style |= {"marker": "os"[rank // _BOLD], "ms": 4}
                peak = apart.argmax()
                stem = panel.xy(panel.x[[peak, peak]], [expected[peak], curve[peak]])
                drawn["stems"] += panel.ax.plot(*stem, markevery=[1], lw=0.6, zorder=6, **style)
            drawn["keys"].append(key(self.labels[rank], lw=1.4 if bold else 0.7, **style))
        return drawn

    def _curves(self, name: str) -> np.ndarray:
        """A variable of the result, in the shape of ``values``."""
        return flat(self._found[name], (*self._rows, self._dim)).reshape(self.values.shape)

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

    def _among(self, panel: Panel, at: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The same as the first panel shows them."""
        curve, expected, odd = self._of(panel, at)
        return (curve - expected, 0 * expected, odd) if self._less else (curve, expected, odd)

    def _shade(self, panel: Panel, odd: np.ndarray) -> Any:
        if not odd.any():
            return None
        return panel.span(odd, color=_SHADE, lw=1, zorder=0.5, label="odd stretch")

    def _describe(self, panel: Panel, at: int) -> str:
        """Such as "+8.2 °C, 2 Mar to 9 Mar"."""
        curve, _, odd = self._of(panel, at)
        if not odd.any():
            return ""
        size = signed(self._get("excess", at), units_of(self._data))
        return size + (" throughout" if odd[~np.isnan(curve)].all() else f", {panel.write(odd)}")

    def _usual(self, panel: Panel, at: int, expected: np.ndarray) -> np.ndarray:
        """The band that holds 90% of a reference, or of the ordinary curves' departures."""
        problem = {k: i for k, i in self._where(at).items() if k in self._frame.batch}
        if (known := tuple(problem.values())) not in self._bands:
            self._bands[known] = self._quantiles(panel, problem)
        band, limits = self._bands[known]
        return band if limits is None else (expected + band).clip(*limits)

    def _quantiles(self, panel: Panel, problem: dict[Hashable, int]) -> tuple[np.ndarray, Any]:
        """A problem's band, and if it is one of departures, the range of the problem's values."""
        limits = None
        if self._frame.reference is None:
            every = np.arange(len(self.values)).reshape([self._data.sizes[k] for k in self._rows])
            own = xr.Variable(self._rows, every).isel(problem).values.ravel()
            limits = np.nanmin(self.values[own]), np.nanmax(self.values[own])
            own = np.setdiff1d(own, self.flagged)
            own = own[:: len(own) // _ENOUGH + 1]
            values = self.values[own] - self._curves("expected")[own]
        else:
            values = rows_of(self._baseline.isel(problem, missing_dims="ignore"), self._dim)[1]
        if len(values) < 5:
            return np.full((2, len(panel.x)), np.nan), None
        values = joined(panel.x, panel.arrange(values))
        band = nearest_quantiles(values.T, [0.05, 0.95]).T
        if limits is not None and len(values) < len(panel.x):  # Quantiles of few curves jitter.
            band = np.array([_running_mean(edge, 72) for edge in band])
        return band, limits


def _surroundings(odd: np.ndarray) -> np.ndarray:
    """The points to show: all, unless a brief stretch would be lost in a long curve."""
    at = np.flatnonzero(odd)
    reach = max(25, 2 * len(at))
    if not len(at) or len(odd) < max(200, 5 * reach):
        return np.ones(len(odd), bool)
    return abs(np.arange(len(odd)) - np.clip(at.mean(), reach, len(odd) - reach)) <= reach


def _length(curve: np.ndarray) -> float:
    return float(np.nansum(abs(np.diff(curve))))


def _height(values: np.ndarray) -> float:
    return float(np.nanmax(values) - np.nanmin(values))


def _running_mean(curve: np.ndarray, parts: int) -> np.ndarray:
    """The mean over one of this many parts of the curve's length to each side."""
    window = pd.Series(curve).rolling(len(curve) // parts * 2 + 1, min_periods=1, center=True)
    return np.where(np.isnan(curve), np.nan, window.mean())
