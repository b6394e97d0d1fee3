"""Allow for the correlation of curves that follow each other in time.

A series of scores is taken for an AR(1) process plus white noise. A few dozen curves do not pin
that down, so each such model is weighted by its prior and its Whittle likelihood, in the cosine
basis. Series are (problem, column, time), centred, with 0 where unobserved.
"""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from .._compile.interrupt import checkpoint
from .._frame.align import index_of
from .._kernels.ranks.ranking import rank
from ._kernels.comparisons import reaches

#: Each model's coefficient, and the share of its variance that persists. The first is white noise.
_PHI = np.r_[0, np.tile(np.tanh(np.linspace(0.05, 2, 27)), 3)]
_SHARE = np.r_[0, np.repeat([1, 0.75, 0.45], 27)]
_PRIOR = np.r_[0, np.repeat([0.5, 0.35, 0.15], 27) / 27]
#: The prior chance of independence: of values, of depths, and of depths whose values persist.
VALUES, DEPTHS, PERSISTING = 0.6, 0.8, 0.1
#: Curves count as independent once that is this likely, and in part from half as likely.
_CLEAR = 0.8
#: A short series understates its own persistence. This power on the variance makes up for it.
_MARGIN = 1.15
#: So many curves show whether their values persist.
_ENOUGH = 500
#: The slowest waves, which tell in how many independent ways curves drift, and the most believed.
_SLOW, _WAYS = 8, 30


def time_order(data: xr.DataArray, dims: Sequence[Hashable]) -> np.ndarray | None:
    """The curves from first to last, if they lie along one dimension of dates or years."""
    long = [name for name in dims if data.sizes[name] > 1]
    if len(long) != 1:
        return None
    index = index_of(data, long[0])
    if index is None:
        return None
    dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | xr.CFTimeIndex)
    dated = dated or index.inferred_type in ("date", "datetime")
    yearly = index.dtype.kind in "iuf" and (
        "year" in str(long[0]).lower() or (index.min() >= 1500 and index.max() <= 2500)
    )
    return np.asarray(index.argsort()) if dated or yearly else None


def pvalue(
    scores: np.ndarray,
    seen: np.ndarray,
    labels: np.ndarray,
    statistic: np.ndarray,
    independent: np.ndarray,
    one_sided: bool,
    white: float,
) -> np.ndarray:
    """The p-values of a mean of Kruskal and Wallis's H, or of its signed root, from those that
    hold for independent curves. The correlation is measured within the groups."""
    from scipy.fft import dct
    from scipy.special import chdtrc, ndtr

    # How much of each wave the groups' means take up.
    residuals, taken = scores.copy(), np.zeros(len(labels))
    groups = np.unique(labels)
    for group in groups:
        checkpoint()
        member = labels == group
        count = np.maximum(seen[..., member].sum(axis=2, keepdims=True), 1)
        residuals[..., member] -= scores[..., member].sum(axis=2, keepdims=True) / count
        taken += dct(member.astype(float), norm="ortho") ** 2 / member.sum()
    weights, spectra, sizes, ways = _posterior(residuals * seen, taken[1:], white)
    between = np.add.reduceat(taken[1:], sizes.cumsum() - sizes)
    inflation = (spectra @ between / between.sum()) / (spectra @ sizes / sizes.sum())
    inflation **= _MARGIN
    deflated = statistic[:, None] / inflation
    if one_sided:
        tails = ndtr(-deflated * np.sqrt(inflation))
    else:
        tails = chdtrc((len(groups) - 1) * ways[:, None], deflated * ways[:, None])
    excess = np.maximum(tails - independent[:, None], 0) * (inflation > 1.02)
    return independent + (weights * excess).sum(axis=1)


def prior(order: np.ndarray, baselines: np.ndarray) -> np.ndarray:
    """The chance that the depths of a tile's curves are independent, from their values alone.

    All the points of a few curves tell more than one depth for each does.
    """
    order = order[:_ENOUGH]
    columns = np.ascontiguousarray(baselines[:, order].reshape(len(baselines), len(order), -1).mT)
    counts = rank(columns.reshape(-1, len(order)))[0].reshape(columns.shape)
    return np.where(reaches(counts, 2.0) > 0, PERSISTING, DEPTHS)


def inflation(series: np.ndarray, longest: int, white: np.ndarray) -> np.ndarray:
    """(problem, k): the variance of a sum of k in a row, over that of k independent ones."""
    found = np.ones((len(series), longest + 1))
    seen = ~np.isnan(series)
    counts, lags = seen.sum(axis=1), np.arange(1, min(longest, 500))
    correlations = _SHARE[:, None] * _PHI[:, None] ** lags
    for n in np.unique(counts[counts > 2]):
        rows = counts == n
        scores = series[rows][seen[rows]].reshape(-1, 1, n)
        scores -= scores.mean(axis=2, keepdims=True)
        weights = _posterior(scores, np.zeros(n - 1), white[rows, None])[0]
        rho = np.zeros((len(scores), longest - 1))
        rho[:, : len(lags)] = weights @ correlations
        found[rows, 2:] += 2 * rho.cumsum(axis=1).cumsum(axis=1) / np.arange(2, longest + 1)
    return found**_MARGIN


def _posterior(
    residuals: np.ndarray, taken: np.ndarray, white: float | np.ndarray
) -> tuple[np.ndarray, ...]:
    """The models' weights, their spectra in bands of waves, the bands' sizes, and the ways."""
    from scipy.fft import dct

    n = residuals.shape[2]
    waves = dct(residuals, norm="ortho")[..., 1:]
    free = np.clip(1 - taken, 0, 1)
    slow = waves[..., np.flatnonzero(free > 0.5)[:_SLOW]]
    gram = slow.mT @ slow
    norms, apart = np.einsum("pii->pi", gram), ~np.eye(gram.shape[1], dtype=bool)
    overlap = (gram**2 * apart).sum(axis=(1, 2))
    total = (norms[:, None] * norms[..., None] * apart).sum(axis=(1, 2))
    ways = np.clip(total / np.maximum(overlap, 1e-300), 1, _WAYS)

    starts = np.unique(np.geomspace(1, n, 100).astype(int).clip(max=n - 1)) - 1
    sizes = np.diff(starts, append=n - 1)
    cosine, phi = np.cos(np.pi * (starts + (sizes + 1) / 2) / n), _PHI[:, None]
    persistent = (1 - phi**2) / (1 + phi**2 - 2 * phi * cosine)
    spectra = 1 + _SHARE[:, None] * (persistent - 1)
    power = np.add.reduceat(np.square(waves).sum(axis=1), starts, axis=1)
    fit = free.sum() * np.log(np.maximum(power @ (1 / spectra.T), 1e-300))
    fit = ways[:, None] / 2 * (fit + np.log(spectra) @ np.add.reduceat(free, starts))
    weights = np.where(_PRIOR > 0, _PRIOR * (1 - white), white)
    weights = weights * np.exp(fit.min(axis=1, keepdims=True) - fit)
    weights[~power.any(axis=1), 1:], weights[~power.any(axis=1), 0] = 0, 1
    weights /= weights.sum(axis=1, keepdims=True)
    weights[:, 1:] *= np.clip(2 - 2 * weights[:, :1] / _CLEAR, 0, 1)
    weights[:, 0] = 1 - weights[:, 1:].sum(axis=1)
    return weights, spectra, sizes, ways
