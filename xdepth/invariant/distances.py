"""Flag outliers by their distance in the first invariant coordinates."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from .._engine import Axes, Field, Output, sweep
from .._frame import Dims, Frame, checks, needs_one_variable
from ._kernels import cutoff
from ._kernels.ics import Scatter, Solution
from ._space import space_of
from .coordinates import VARIABLES, Variable, labelled, solve

_VARIABLES = VARIABLES | {
    "outlier": Variable("curve", False, "ICS outlier", bool),
    "distance": Variable("curve", False, "squared ICS distance"),
    "cutoff": Variable("problem", False, "cut-off of the squared ICS distance"),
    "selected": Variable("problem", True, "coordinate counts in the distance", bool),
    "pvalue": Variable("problem", True, "p-value of D'Agostino's skewness test"),
}


@needs_one_variable
def ics_outliers(
    data: xr.DataArray,
    dim: Dims = "value",
    *,
    sample: Dims | None = None,
    reference: xr.DataArray | None = None,
    components: int | list[int] | None = None,
    level: float = 0.025,
    test_level: float = 0.05,
    simulations: int | None = None,
    rng: checks.Seed = None,
    space: Literal["bayes", "l2", "euclidean"] | None = None,
    scatters: tuple[Scatter, Scatter] = ("cov", "cov4"),
    rank: int | None = None,
    basis: Any = None,
    gram: Any = None,
) -> xr.Dataset:
    """Flag the samples that lie far out in the first invariant coordinates.

    The distance is the sum of the squared :func:`ics` scores on the selected coordinates. The
    cut-off is the mean ``1 - level`` quantile of that distance in simulated normal samples of the
    same size and dimension (Archimbaud, Nordhausen and Ruiz-Gazen, 2018). The method suits a
    small share of outliers, in samples several times as large as their dimension.

    With ``reference``, the coordinates are the reference's, and by default all of them count,
    since a new outlier may lie in any direction. A sample that helped to fit them lies nearer
    than a new one, so the reference's own are recognised and have a lower ``threshold``. Both
    flag the share ``level`` of normal samples.

    Parameters
    ----------
    data : DataArray
        Densities, curves, coefficients or points, as for :func:`ics`.
    dim : str or sequence of str, default "value"
        The dimension that a function runs along, or that holds a point's coordinates.
    components : int or list of int, optional
        How many leading coordinates to use, or which, numbered from 1. By default, coordinate j
        is kept, if those before it are, when D'Agostino's test finds it skewed at
        ``test_level / j``, or when its range is wider than normal samples reach at that level:
        outliers on both sides leave no skewness. If none is kept, nothing is flagged.
    level : float, default 0.025
        The share of a normal sample that is flagged, given the coordinates.
    test_level : float, default 0.05
        The level at which coordinates are selected.
    simulations : int, optional
        How many normal samples to draw. By default 300,000 points in all, or 30,000 with "mcd",
        in 2 to 2,000 samples.
    {shared}
    space, scatters, rank, basis, gram
        As for :func:`ics`.

    Returns
    -------
    Dataset
        ``outlier`` and ``distance`` for each sample, the ``cutoff`` (NaN if no coordinate is
        selected), ``selected`` and ``pvalue`` along ``ic``, and the variables of :func:`ics`.
        With ``reference``, ``cutoff`` is for new samples, and ``threshold`` gives each its own.

    Examples
    --------
    >>> points = np.random.default_rng(0).normal(size=(200, 3))
    >>> points[[7, 8], 1] = 25
    >>> result = xr.DataArray(points, dims=("point", "axis")).depth.ics_outliers("axis")
    >>> np.flatnonzero(result.outlier)
    array([7, 8])
    """
    frame = Frame.of(locals())
    where = space_of(frame, space, scatters, rank, basis, gram)
    for name, value in ("level", level), ("test_level", test_level):
        if not 0 < value <= 0.5:
            raise ValueError(f"{name} is a small probability, such as 0.025, not {value!r}.")
    chosen = None if components is None else _numbers(components)
    if chosen and chosen[-1] > where.most:
        raise ValueError(f"components={components} exceeds the {where.most} coordinates.")
    if simulations is not None:
        checks.count(simulations, "simulations")
    seed = int(checks.generator(rng).integers(2**63))
    against = reference is not None
    flag = _Rule(where.scatters, chosen, float(level), test_level, simulations, seed, against)
    attrs = {
        "components": chosen or ("all" if against else "tested"),
        "level": level,
        "test_level": None if chosen or against else test_level,
        "simulations": simulations,
    }
    if not against:
        return labelled(frame, where, _VARIABLES, solve(frame, where, _VARIABLES, flag), attrs)
    about = "cut-off for this sample"
    found = solve(frame, where, _VARIABLES | {"threshold": Variable("problem", False, about)}, flag)
    fields = [found[name] for name in ("scores", "selected", "cutoff", "threshold")]
    fields.append(Field(found["distance"].array, "reference"))
    outputs = [Output("curve", dtype=bool), Output("curve"), Output("curve")]
    judged = sweep(_judge, fields, outputs, frame.axes, whole="problem", name="ics_outliers")
    found |= zip(("outlier", "distance", "threshold"), judged, strict=True)
    variables = _VARIABLES | {"threshold": Variable("curve", False, about)}
    return labelled(frame, where, variables, found, attrs)


def _judge(*tiles: np.ndarray) -> tuple[np.ndarray, ...]:
    """A sample at the very distance of one of the reference's is that one."""
    scores, selected, new, own, usual = tiles
    distance = np.where(selected[:, None] > 0, scores**2, 0).sum(axis=2)
    distance[np.isnan(scores[..., 0])] = np.nan
    known = [
        theirs.searchsorted(ours * (1 - 1e-7)) < theirs.searchsorted(ours * (1 + 1e-7))
        for ours, theirs in zip(distance, np.sort(usual[..., 0]), strict=True)
    ]
    threshold = np.where(known, own[:, None], new[:, None])
    return distance > threshold, distance, threshold


@dataclass(frozen=True)
class _Rule:
    scatters: tuple[Scatter, Scatter]
    components: tuple[int, ...] | None
    level: float
    test_level: float
    simulations: int | None
    seed: int
    #: Whether the sample is a reference. It then gets a cut-off for new points, and its own last.
    against: bool

    def __call__(self, found: Solution) -> tuple[Any, ...]:
        n, p = found.scores.shape
        if n < 8:
            raise ValueError(f"{n} observed samples are too few to test: pool at least 8.")
        pvalue, selected = cutoff.choose(found.scores, self.test_level)
        if self.components is not None:
            if self.components[-1] > p:
                raise ValueError(f"The data spans only {p} coordinates. Ask for fewer components.")
            selected = np.isin(np.arange(1, p + 1), self.components)
        elif self.against:
            selected = np.ones(p, bool)
        distance = (found.scores[:, selected] ** 2).sum(1)
        if self.against:
            new, own = _cutoffs(self, n, tuple(selected.tolist()))
            return distance > own, distance, new, selected, pvalue, own
        limit = _cutoff(self, n, tuple(selected.tolist())) if selected.any() else np.nan
        return distance > limit, distance, limit, selected, pvalue


def _numbers(components: Any) -> tuple[int, ...]:
    if np.ndim(components) == 0:
        return tuple(range(1, checks.count(components, "components") + 1))
    if not len(components):
        raise ValueError("components is empty. Leave it out to have them chosen by tests.")
    listed = np.asarray(components).tolist()
    return tuple(sorted({checks.count(j, "Each of the components") for j in listed}))


def _samples(rule: _Rule, n: int, p: int) -> tuple[int, int]:
    """How many to simulate, and how many at once."""
    points = 30_000 if "mcd" in rule.scatters else 300_000
    count = rule.simulations or min(max(math.ceil(points / n), 2), 2000)
    return count, max((1 << 17) // (n * p), 1)


@lru_cache(256)
def _cutoffs(rule: _Rule, n: int, selected: tuple[bool, ...]) -> tuple[float, float]:
    """What the share ``level`` of new normal points exceed, and of the sample's own."""
    from scipy.special import betainccinv

    p = len(selected)
    if all(selected) and rule.scatters[0] == "cov":  # Mahalanobis distances: Hotelling and Wilks.
        new, own = betainccinv(p / 2, [(n - p) / 2, (n - p - 1) / 2], rule.level)
        return (n * n - 1) / n * new / (1 - new), (n - 1) ** 2 / n * own
    count, step = _samples(rule, n, p)
    draw = partial(cutoff.simulate, n, np.array(selected), rule.scatters, fresh=True)
    drawn = np.vstack([draw(min(step, count - i), [rule.seed, i]) for i in range(0, count, step)])
    own, new = np.quantile(drawn.reshape(count, 2, n), 1 - rule.level, axis=(0, 2))
    return new, own


@lru_cache(256)
def _cutoff(rule: _Rule, n: int, selected: tuple[bool, ...]) -> float:
    """Simulate in blocks with a seed each, so that the number of threads does not matter."""
    count, step = _samples(rule, n, len(selected))
    blocks = Field(np.arange(0, count, step).reshape(-1, 1), "problem", raw=True)
    func = partial(_blocks, rule, n, np.array(selected), step, count)
    (sums,) = sweep(
        func, [blocks], [Output("problem")], Axes(1, 1, 0), whole=None, name="cutoff", tile_size=1
    )
    return float(sums.array.sum() / count)


def _blocks(
    rule: _Rule, n: int, selected: np.ndarray, step: int, count: int, starts: np.ndarray
) -> np.ndarray:
    below, fraction = divmod((1 - rule.level) * (n - 1), 1)
    sums = []
    for start in starts.tolist():
        size = min(step, count - start)
        distances = cutoff.simulate(n, selected, rule.scatters, size, [rule.seed, start])
        distances.sort()
        low, high = distances[:, int(below)], distances[:, min(int(below) + 1, n - 1)]
        sums.append((low + fraction * (high - low)).sum())
    return np.array(sums)
