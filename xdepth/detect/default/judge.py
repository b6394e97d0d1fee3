"""From traits to verdicts: fences from the sample, wider for curves that are seen less."""

from functools import partial

import numpy as np

from ..._engine import Axes, Field, Output, sweep
from ..._kernels import bulk
from ..._kernels import traits as tr
from ..._kernels.robust import NORMAL, median_mad

KINDS = ("", "magnitude", "amplitude", "shape", "noise", "smooth", "spike", "step", "stuck")
KINDS += ("dependence",)

#: Per trait: the column with the weight that it rests on, the least scale that it is given, and
#: the shares of the false-alarm level that its lower and upper fence get.
_RULES = {
    tr.MAGNITUDE: (tr.SEEN, 0.005, 0.12, 0.12),
    tr.AMPLITUDE: (tr.SEEN_AMPLITUDE, 1e-6, 0.12, 0.12),
    tr.SPREAD: (tr.SEEN, 0.03, 0, 0.08),
    tr.LOCAL: (tr.SEEN, 0.1, 0, 0.08),
    tr.SWING: (tr.SEEN_SWING, 0.03, 0, 0.14),
    tr.NOISE: (tr.SEEN_NOISE, 0.03, 0.05, 0.08),
    tr.SPIKE: (tr.SEEN_NOISE, 0.1, 0, 0.06),
    tr.STUCK: (tr.SEEN_NOISE, 0.2, 0, 0.03),
}
_SEEN = [rule[0] for rule in _RULES.values()]
_FLOORS = np.array([rule[1] for rule in _RULES.values()])
_SHARES = np.array([rule[2:] for rule in _RULES.values()])
#: Seeing less of a curve makes a mean noisier, but cannot raise a maximum.
_AVERAGED = np.isin(range(tr.TRAITS), [tr.SPREAD, tr.SWING, tr.NOISE])


def judge(sample: Field, data: Field, axes: Axes, level: float, points: int) -> list[Field]:
    """The score and the index into ``KINDS`` of each curve of the data, from the traits."""
    (limits,) = sweep(
        partial(_limits, level, points),
        [sample],
        [Output("problem", (8, tr.TRAITS))],
        axes,
        whole="problem",
        name="outliers-fences",
        tile_size=1 << 15,
    )
    results = [Output("curve"), Output("curve", dtype=np.int8)]
    return sweep(_verdict, [data, limits], results, axes, whole="curve", name="outliers")


def _limits(level: float, points: int, rows: np.ndarray) -> np.ndarray:
    """Per problem and trait: centre, reach below and above, and the terms of ``_widening``."""
    columns = np.ascontiguousarray(rows.transpose(0, 2, 1))
    values = columns[:, : tr.TRAITS]
    seen = np.where(np.isnan(values), 0, columns[:, _SEEN])
    usual = _usual(seen)
    ample = (seen >= 0.5 * usual[..., None]) & (seen > 0)
    values = np.where(ample, values, np.nan)
    median, mad, _ = median_mad(values)
    variance = np.maximum(NORMAL * mad, _FLOORS) ** 2

    # The share of a trait's variance that grows as less is seen. For the two linear traits it
    # shows in how much the quarters of a curve disagree; the median of that χ²/3 is 0.79.
    growth = np.tile(_AVERAGED.astype(float), (len(values), 1))
    unsteady = np.where(ample[:, :2], columns[:, [tr.UNSTEADY, tr.UNSTEADY_AMPLITUDE]], np.nan)
    linear = median_mad(unsteady)[0] / 0.79 / np.maximum(usual[:, :2], 1e-300) / variance[:, :2]
    growth[:, :2] = np.nan_to_num(linear, nan=1)
    # A mean of z-scores varies no more than one of them.
    most = np.full(usual.shape, np.inf)
    most[:, tr.MAGNITUDE] = np.fmax(1.5 / variance[:, tr.MAGNITUDE], 1)

    # Where whole curves are calm or wild, the other traits are read against a curve's own noise.
    chance = 0.1 + 4 / points
    volatile = np.nan_to_num(1 - chance / variance[:, [tr.NOISE] * tr.TRAITS]).clip(0)
    terms = np.stack([median, volatile, usual, growth, most], axis=1)
    values = _departures(rows, terms).swapaxes(1, 2)
    values = np.sort(np.where(ample, values, np.nan).reshape(-1, values.shape[-1]))
    out = np.full((len(values), 3), np.nan)
    floors, chances = np.tile(_FLOORS, len(columns)), np.tile(level * _SHARES, (len(columns), 1))
    bulk.fences(values, floors, chances, bulk.SHAPES, out)
    return np.concatenate([out.reshape(-1, tr.TRAITS, 3).swapaxes(1, 2), terms], axis=1)


def _usual(seen: np.ndarray) -> np.ndarray:
    """How much is seen of the curve that a typical observation belongs to."""
    ordered = np.sort(seen)
    running = ordered.cumsum(axis=-1)
    at = (running < 0.4999 * running[..., -1:]).sum(axis=-1, keepdims=True)
    at = np.minimum(at, seen.shape[-1] - bulk.LEAST).clip(0)
    return np.take_along_axis(ordered, at, -1)[..., 0]


def _departures(columns: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Traits less their medians, as if every curve were seen as much as usual and as noisy."""
    median, volatile, usual, growth, most = terms.transpose(1, 0, 2)[:, :, None]
    apart = columns[..., : tr.TRAITS] - median
    with np.errstate(divide="ignore", invalid="ignore"):
        widening = np.minimum(1 + growth * np.maximum(usual / columns[..., _SEEN] - 1, 0), most)
    if volatile.any():
        noise = np.nan_to_num(apart[..., tr.NOISE, None] / widening[..., tr.NOISE, None])
        noise = noise * volatile[..., :1]
        apart[..., tr.SPREAD : tr.NOISE] -= noise
        widening[..., :2] *= np.exp(noise.clip(0))
    return apart / np.sqrt(widening)


def _verdict(columns: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre, below, above = limits[:, :3].transpose(1, 0, 2)[:, :, None]
    apart = _departures(columns, limits[:, 3:]) - centre
    scores = abs(apart) / np.where(apart < 0, below, above)
    score = np.fmax.reduce(scores, axis=-1)
    kind = np.zeros(score.shape, np.int8)
    odd = score > 1
    kind[odd] = _name(columns[odd].T, np.nan_to_num(scores[odd]).T, apart[odd].T)
    return score, kind


def _name(columns: np.ndarray, scores: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """One fault moves several traits, so take the first simple account that explains it."""
    out, worst = scores > 1, scores.argmax(axis=0)
    rough = out[tr.NOISE] & (apart[tr.NOISE] > np.nan_to_num(apart[tr.SWING]))
    sudden = out[tr.SPIKE] & ((columns[tr.SPIKE] > np.log(25)) | (worst == tr.SPIKE))
    scaled = (columns[tr.SCALED] > 0.5) | (out.sum(axis=0) == 1)
    accounts = {
        "stuck": out[tr.STUCK],
        "spike": sudden & (columns[tr.RETURNS] > 0.5),
        "step": sudden,
        "noise": rough & (apart[tr.NOISE] > 0) & (scores[tr.NOISE] > scores[tr.MAGNITUDE]),
        "magnitude": out[tr.MAGNITUDE] & ((columns[tr.SHIFTED] > 0.5) | (worst == tr.MAGNITUDE)),
        "amplitude": out[tr.AMPLITUDE] & scaled & (columns[tr.AMPLITUDE] > -1),
        "smooth": (worst == tr.NOISE) & (apart[tr.NOISE] < 0),
        "noise ": worst == tr.NOISE,
    }
    codes = [KINDS.index(name.strip()) for name in accounts]
    return np.select(list(accounts.values()), codes, KINDS.index("shape"))
