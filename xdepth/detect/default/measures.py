"""The ways in which a curve can be odd, and how they make one score."""

import numpy as np

from ..._kernels.robust import NORMAL, median_mad
from . import fences
from ._kernels import departures as col
from .fences import Bulk, Limits

#: Added to the cost of a run before its logarithm is taken.
RUN = 10
#: The least chance of a repeated value. Repeats come in clusters, so two are never a fault.
RAREST = 0.002
_SHORT_RUN = -2.5 * np.log(RAREST)
#: The most of a measure's scale that is taken for sampling noise.
_SAMPLING = 0.2
#: A sample is a mixture if this share of it is near some fence, or beyond.
_MIXED = 0.25
_FOURFOLD, _TENFOLD = np.log([4, 10])
#: From "high" to "gain", they are in z-scores. The others are logarithms, so limits are ratios.
RULES = {
    "distance": Limits(0.11, 0.3, _TENFOLD, ample=_FOURFOLD),
    "high": Limits(0.05, 0.3, np.inf),
    "low": Limits(0.05, 0.3, np.inf),
    "gain": Limits(0.02, 1.0, np.inf, proof=1.0, heap=0.8),
    "noise": Limits(0.12, 0.3, _TENFOLD, ample=_FOURFOLD),
    "swing": Limits(0.12, 0.3, _TENFOLD, ample=_FOURFOLD),
    "jitter": Limits(0.03, 0.4, _TENFOLD),
    "bend": Limits(0.03, 0.4, _TENFOLD),
    "calm": Limits(0.05, 0.8, np.inf, common=0.16),
    "spread": Limits(0.05, 0.2, _TENFOLD, proof=2.25),
    "wave": Limits(0.05, 0.4, _TENFOLD, proof=2.25),
    "jump": Limits(0.05, 0.5, _TENFOLD, ample=_FOURFOLD),
    "kink": Limits(0.05, 0.5, _TENFOLD, ample=_FOURFOLD),
    "lone": Limits(0.03, 0.4, _TENFOLD),
    "peak": Limits(0.04, 0.4, _TENFOLD),
    "brief": Limits(0.04, 0.4, _TENFOLD),
    "lasting": Limits(0.05, 0.4, _TENFOLD),
    "repeats": Limits(0.04, 0.45, _TENFOLD),
    "rests": Limits(0.02, 1.1, np.inf, common=0.16),
    "aligned": Limits(0.02, 1.1, np.inf),
}
_LIMITS = Limits(*np.array(list(RULES.values())).T[..., None].copy())
#: The least scale of each measure.
_FLOORS = _LIMITS.nearest / 6
#: The means, which vary more where less of a curve is seen, and other groups of measures.
_MEANS, _LEVELS, RUNS = slice(11), slice(1, 4), slice(17, None)
_at = list(RULES).index
_SIZES = [*range(1, 4), *map(_at, ["noise", "swing", "spread", "peak", "brief", "lasting"])]
_FAULTS = list(map(_at, ["jump", "kink", "lone", "repeats", "rests", "aligned"]))
GAIN, _NOISE, _LONE, _PEAK = map(_at, ["gain", "noise", "lone", "peak"])


def bulk(x: np.ndarray) -> Bulk:
    """The bulk of the first so many measures (problem, measure, curve)."""
    usual = fences.bulk(x, _FLOORS[: x.shape[1]])
    if x.shape[1] > GAIN:  # It has no sign, so its bulk is half of a normal one.
        usual.centre[:, GAIN] *= 0
        typical = median_mad(x[:, GAIN])[0][:, None]
        usual.scale[:, GAIN] = np.fmax(NORMAL * typical, _FLOORS[GAIN])
    return usual


def limits(usual: Bulk, spread: np.ndarray, points: int, level: float) -> Limits:
    """The rules for samples with this bulk of the measures, and this pointwise deviation."""
    centre = usual.centre
    nearest, farthest = (each + np.zeros(centre.shape) for each in _LIMITS[1:3])
    # Peers thin out towards the edge of any sample, so a distance must also exceed its spread.
    nearest[:, 0] = np.log1p(1.2 * spread / np.exp(centre[:, 0])).clip(_LIMITS.nearest[0])
    # Where distances vary widely, as in skewed data, so may the size of a departure.
    nearest[:, _SIZES] = np.maximum(nearest[:, _SIZES], 3.5 * (usual.scale[:, :1] - 0.1))
    # Some run of this cost occurs by chance.
    by_chance = np.log(points / (level * _LIMITS.share[RUNS])).clip(_SHORT_RUN)
    nearest[:, RUNS] = np.maximum(nearest[:, RUNS], np.log(RUN + by_chance) - centre[:, RUNS])
    # Where the curves' peaks are as low and as alike as normal noise's, 5 deviations are an error.
    heavy = 2 * (centre[:, _LONE] - np.log(3)).clip(0) + 8 * (usual.scale[:, _PEAK] - 0.2).clip(0)
    error = np.maximum(np.log(5) + heavy - centre[:, _LONE], 3 * usual.scale[:, _LONE] - 0.6)
    farthest[:, _LONE] = error.clip(0.4, _TENFOLD)
    # A gap is more often chance in a wide bulk, and where some curves are far wilder than others.
    wide = (usual.scale - 0.3).clip(0) + (usual.scale[:, [_NOISE]] - 0.1).clip(0)
    wide[:, GAIN] = (usual.scale[:, _NOISE] - 0.22).clip(0)  # A gain adds to the noise itself.
    proof = _LIMITS.proof + 8 * wide + max(np.log(0.005 / level), 0) / 2
    return _LIMITS._replace(nearest=nearest, farthest=farthest, proof=proof)


def measures(distance: np.ndarray, columns: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The measures (problem, measure, curve), from columns and costs that come first in theirs."""
    noise = columns[col.NOISE]
    # Where a curve is wild throughout, its level and its jumps say less.
    gain = np.nan_to_num(np.sqrt(columns[col.SCALED]))
    level = np.arcsinh(columns[col.MEAN] / np.sqrt(np.fmax(noise, 1)))
    gain /= np.sqrt(np.fmax(columns[col.SQUARES] - gain * gain, 1))
    sizes, calm = _log(columns[col.NOISE : col.BEND + 1], 0.3), -_log(noise, 0.1)
    spread = _log(np.sqrt((columns[col.SQUARES] - columns[col.MEAN] ** 2).clip(0)), 0.3)
    wave = _log(columns[col.SWING], 0.1) - _log(columns[col.JITTER], 0.1)
    sudden = _log(columns[col.JUMP : col.KINK + 1] / np.sqrt(noise * noise + 0.25), 1)
    lone = _log(columns[col.LONE] / np.fmax(noise, 1), 0.5)
    windows = _log(columns[col.PEAK : col.LASTING + 1], 0.2)
    found = [distance, level, -level, gain, *sizes, calm, spread, wave, *sudden, lone]
    found += [*windows, *np.log(costs + RUN)]
    return np.where(columns[col.SEEN][:, None] > 0, np.stack(found, axis=1), np.nan)


def steadied(
    apart: np.ndarray, seen: np.ndarray, scale: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """Measures above their centres, discounted where only this share of the usual is seen."""
    if (seen >= 1).all():
        return apart
    # Only so much of a measure's scale is sampling noise, which grows. The rest is between curves.
    noise = np.minimum(_SAMPLING / scale, 1)
    noise[:, _LEVELS] = 1
    apart[:, _MEANS] /= np.sqrt(1 + noise[:, _MEANS] ** 2 * (1 / seen - 1))
    # A level can be steady over whole curves, and yet vary in their parts.
    apart[:, _LEVELS] /= np.sqrt(1 + (2 * (1 - seen) / reach[:, _LEVELS]) ** 2)
    return apart


def explained(columns: np.ndarray) -> np.ndarray:
    """How far each curve's gain counts: fully if it is most of the curve's departure."""
    return np.fmin(np.nan_to_num(columns[col.SCALED]) / (0.7 * columns[col.SQUARES]), 1)


def mixture(ratios: np.ndarray) -> np.ndarray:
    """How much farther the fences after the first lie in a sample made of many small groups."""
    worst = -np.sort(-np.fmax.reduce(ratios, axis=1))
    rank = (_MIXED * (worst == worst).sum(axis=1, keepdims=True)).astype(int)
    return np.fmax(np.take_along_axis(worst, rank, 1) / 0.85, 1).clip(max=1.4)[..., None] ** 2


def score(apart: np.ndarray, scale: np.ndarray, reach: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Above 1 if any measure is beyond its fence. Distance orders the curves on either side of 1.

    Above, so does a lone value. Below, so do jumps and runs, if the sample is large enough to
    tell how rare they are.
    """
    worst = np.fmax.reduce(apart / reach, axis=1).clip(1e-9)
    z = np.nan_to_num(apart / scale)
    other = (z[:, _FAULTS].max(axis=1) - 1).clip(0) * ((size[:, 0] - 50) / 200).clip(0, 1)
    odds = np.exp((z[:, 0] + other).clip(-40, 40) / 2 - 1.5)
    lone = np.log(apart[:, _LONE] / reach[:, _LONE]) * np.exp(apart[:, _LONE])
    beyond = 1 + np.log1p(np.fmax(np.log(worst) * np.exp(np.nan_to_num(apart[:, 0])), lone))
    # A fence can rest on a curve of the sample, whose verdict must not be left to rounding.
    return np.where(worst > 1 + 1e-9, beyond, odds / (odds + (1 - worst.clip(0, 1 - 1e-6) ** 4)))


def _log(x: np.ndarray, pad: float) -> np.ndarray:
    """A logarithm without a long lower tail."""
    return np.log(x * x + pad * pad) / 2
