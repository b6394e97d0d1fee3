"""Which part of the domain, and which mix of components, tells the classes apart best."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import xarray as xr

from .._engine import Axes, Field, Output, Ranks, sweep, sweep_ranks
from .._frame import Dims, Frame, Weighting, Weights, needs_one_variable
from .._frame.cost import afford
from .._frame.weighting import Rule, ratio
from .._reference import Grid, GroupDepth, encode, labels_of
from .._reference.classes import FEWEST
from .._reference.groups import blend, observed, unit_shares
from .._reference.held_out import pointwise
from .._reference.identity import same
from .._scoring.method import Method
from ._classifier import Priors, by_distance, class_priors, settled, undecided
from ._distance import Distance
from ._rules import Normal, fit_rule

#: Nanoseconds for a step. A pair of curves takes one per value, and four per cell.
_STEP = 6


@needs_one_variable
def select_domain(
    data: xr.DataArray,
    dim: Dims,
    *,
    group: Any,
    min_coverage: Sequence[float] | np.ndarray | None = None,
    component: Hashable | None = None,
    component_weights: Any = None,
    method: Method = "mbd",
    rule: Any = "qda",
    degree: int = 2,
    smoothing: float = 1.0,
    priors: Priors = None,
    weights: Weights = None,
) -> xr.DataArray:
    """The leave-one-out error of ``DDClassifier`` over a grid of domains and component weights.

    Each cell equals what fitting the classifier without each curve in turn, and predicting that
    curve, would give; but the curves are ranked only once. The least error of a large grid is
    optimistic, so judge the chosen classifier on other data. This computes chunked data. Time
    grows with the square of the number of curves.

    Parameters
    ----------
    {shared}
    group : str, DataArray or array
        The class of each curve, or the name of a coordinate that holds it.
    min_coverage : sequence of float, optional
        The values to try. By default 0, 0.05, ..., 1: from the whole domain to the common one.
    component_weights : sequence, optional
        The weights to try, each as a depth takes them. For two components, a single number is
        the share of the first, and the default is 0, 0.1, ..., 1. For more, the default is equal
        weights and each component alone.
    method : str or callable, default "mbd"
        A depth of the integrated family that averages over components.
    rule, degree, smoothing, priors
        As in ``DDClassifier``. "lda" and "qda" are by far the fastest.

    Returns
    -------
    DataArray
        The share of observed curves that get the wrong class, along ``min_coverage`` and, with
        ``component``, ``component_weights``. The labels along that are the first component's
        shares if there are two, and otherwise all the shares as text. NaN where some class has
        no domain left.

    References
    ----------
    Elías, Jiménez, Paganoni and Sangalli (2022), section 4.2.

    Examples
    --------
    >>> da = xdepth.datasets.fragment_classes((20, 20), points=30)
    >>> error = xdepth.classify.select_domain(da, "t", group="label", component="component")
    >>> error.sizes
    Frozen({'min_coverage': 21, 'component_weights': 11})
    """
    grid = Grid(data, dim, component)
    values = grid.values(data)
    seen = observed(values)
    classes, codes = encode(labels_of(data, grid.rows(data), group)[seen])
    values = values[seen]
    depth = GroupDepth(method, grid, None, weights=weights)
    frame = grid.frame(values)
    _check(depth, frame, classes, codes)
    coverages = np.arange(21) / 20 if min_coverage is None else np.ravel(min_coverage)
    rules = [Weighting(frame.using({"min_coverage": q})).rule for q in coverages.tolist()]
    shares = _shares(frame, component_weights)
    if not rules or not len(shares):
        raise ValueError("min_coverage and component_weights each need at least one value to try.")
    afford(
        f"Leaving out each of {len(values):,} curves of {values[0].size:,} values",
        None, _STEP * len(values) ** 2 * (values[0].size + 4 * len(rules) * len(shares)),
        "Use fewer curves or cells, or GridSearchCV.",
    )  # fmt: skip

    decide = partial(
        _wrong, depth, values, classes, codes, shares, rule, (degree, smoothing), priors
    )
    folds = Folds(depth, values, codes, rules, shares)
    # All but the normal rules are fitted cell by cell in Python, where threads hinder each other.
    tile = 8 if rule in ("lda", "qda") else len(values)
    curves = Field(np.arange(len(values))[:, None], "curve", raw=True)
    (wrong,) = sweep(
        partial(_on_tile, folds, decide), [curves], [Output("curve", (len(rules), len(shares)))],
        Axes(0, 1, 1), whole="curve", name="select-domain", tile_size=tile,
    )  # fmt: skip

    attrs = {"long_name": "leave-one-out error", "method": depth.name, "curves": len(values)}
    attrs["rule"] = rule if isinstance(rule, str) else type(rule).__name__
    coords: dict[str, Any] = {"min_coverage": coverages.astype(np.float64)}
    error = wrong.array[:, 0].mean(axis=0)
    if component is None:
        return xr.DataArray(error[:, 0], coords, "min_coverage", "error", attrs)
    names = [str(name) for name in data[component].values]
    if len(names) == 2:
        labels, meaning = shares[:, 0].round(12), f"weight of {names[0]} against {names[1]}"
    else:
        labels = np.array([", ".join(f"{share:.3g}" for share in row) for row in shares])
        meaning = f"weights of {', '.join(names)}"
    coords["component_weights"] = "component_weights", labels, {"long_name": meaning}
    return xr.DataArray(error, coords, tuple(coords), "error", attrs)


class Folds:
    """The DD-plots of every cell when one curve is left out, from one ranking per class."""

    def __init__(
        self,
        depth: GroupDepth,
        values: np.ndarray,
        codes: np.ndarray,
        rules: list[Rule],
        shares: np.ndarray,
    ) -> None:
        self.marginals, self.codes, self.rules, self.shares = depth.marginals, codes, rules, shares
        self.grid = depth.weigh(values)
        self.columns = np.ascontiguousarray(values.T)  # (component, point, curve)
        self.seen = ~np.isnan(self.columns)
        self.ever = self.seen.any(axis=1)
        self.counts = []
        for k in range(codes.max() + 1):
            (counts,) = sweep_ranks(
                _counts, Field(values.transpose(2, 0, 1), "value"),
                Field(values[codes == k].transpose(2, 0, 1), "reference"),
                [], [Output("value", dtype=np.int64)], Axes(1, 1, 1), name="rank",
            )  # fmt: skip
            self.counts.append(np.ascontiguousarray(counts.array.swapaxes(1, 2)))
        # With the curves last in memory, numpy's loops are long.
        by_class = np.stack([self._depths(c, codes == k) for k, c in enumerate(self.counts)], -2)
        self.whole = np.ascontiguousarray(by_class).mT

    def without(self, i: int) -> np.ndarray:
        """Depths (coverage, weights, curve, class). Only those in the class of curve i change."""
        k, left = self.codes[i], self.columns[..., i, None]
        counts = (
            self.counts[k] - (left < self.columns) - ((left > self.columns).astype(np.int64) << 32)
        )
        members = self.codes == k
        members[i] = False
        depths = self.whole.copy(order="K")
        depths[..., k] = self._depths(counts, members)
        return depths

    def _depths(self, counts: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Depths (coverage, weights, curve) in a class, its members not counting themselves."""
        m, curves = self.seen[..., members].sum(axis=-1), self.ever[:, members].sum(axis=-1)
        means = np.empty((len(self.rules), len(members), len(m)))
        for less, rows in (0, ~members), (1, members):
            size, part = np.maximum(m - less, 0), np.ascontiguousarray(counts[..., rows])
            weights = np.stack(
                [rule(size, self.grid, curves - less) for rule in self.rules], axis=1
            )
            means[:, rows] = reduce(np.minimum, self._means(part, size, weights)).transpose(1, 2, 0)
        return blend(means, self.shares.T).mT

    def _means(
        self, counts: np.ndarray, m: np.ndarray, weights: np.ndarray
    ) -> Iterator[np.ndarray]:
        for formula in self.marginals:
            out = pointwise(formula, counts, m)
            defined = ~np.isnan(out)
            yield ratio(weights @ np.where(defined, out, 0), weights @ defined.astype(np.float64))


def _wrong(
    depth: GroupDepth, values: np.ndarray, classes: np.ndarray, codes: np.ndarray,
    shares: np.ndarray, rule: Any, options: tuple[int, float], priors: Priors, i: int,
    raw: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Whether curve i gets the wrong class in each cell; NaN where no classifier can be fitted."""
    rest = np.arange(len(codes)) != i
    chances = class_priors(priors, "empirical", classes, codes[rest])
    member = ((codes == np.arange(len(classes))[:, None]) & rest).T
    defined = ~np.isnan(raw)
    fits = (defined & member).any(axis=-2).all(axis=-1)
    wrong = np.full(fits.shape, np.nan)
    if not fits.any():
        return wrong
    depths, usable = settled(raw[fits]), defined[fits].any(axis=-1) & rest
    twins = np.flatnonzero(same(values, values[i]) & rest)  # A classifier takes it for a lone twin.
    query = depths[:, twins[0] if len(twins) == 1 else i, None]
    if rule in ("lda", "qda"):
        scores = Normal(depths, member & usable[..., None], chances, rule == "lda").support(query)
    else:
        cells = zip(depths, usable, query, strict=True)
        scores = np.stack(
            [fit_rule(rule, *options, d[u], codes[u], chances).support(q) for d, u, q in cells]
        )
    scores, open_ = undecided(scores[:, 0], query[:, 0])
    mixes = np.nonzero(fits)[1]
    for mix in np.unique(mixes[open_]):
        here = open_ & (mixes == mix)
        distance = Distance(depth, values[rest], shares[mix])
        apart = distance.nearest(values[i, None], [values[inside] for inside in member.T])
        scores[here] = by_distance(scores[here], apart, chances)
    wrong[fits] = (scores.argmax(axis=1) != codes[i]) | np.isnan(scores[:, 0])
    return wrong


def _on_tile(folds: Folds, decide: Any, curves: np.ndarray) -> np.ndarray:
    return np.stack([decide(i, folds.without(i)) for i in curves[0]])[None]


def _counts(ranks: Ranks) -> np.ndarray:
    return ranks.counts


def _shares(frame: Frame, given: Any) -> np.ndarray:
    """The shares (choice, component) to try."""
    if frame.component is None:
        return unit_shares(frame, given)[None]
    count = frame.source.sizes[frame.component]
    if given is None:
        given = np.arange(11) / 10 if count == 2 else [np.ones(count), *np.eye(count)][: count**2]
    if not np.iterable(given) or hasattr(given, "keys"):
        given = [given]
    pairs = [(float(w), 1 - float(w)) if count == 2 and not np.iterable(w) else w for w in given]
    return np.array([unit_shares(frame, weights) for weights in pairs])


def _check(depth: GroupDepth, frame: Frame, classes: np.ndarray, codes: np.ndarray) -> None:
    fixed = {"phi", "min_coverage", "component_weights"} & set(depth.bound.options)
    if not depth.marginals or frame.using(depth.bound.options).options.by_spread or fixed:
        raise ValueError(
            "select_domain needs a depth of the integrated family, such as 'mbd', with weights "
            "that do not depend on the values and without its own phi, min_coverage or "
            "component_weights. For any other, use GridSearchCV on DDClassifier."
        )
    sizes = np.bincount(codes)
    if sizes.min() <= FEWEST:
        raise ValueError(
            f"To leave one out, each class needs at least {FEWEST + 1} observed curves, but class "
            f"{classes[sizes.argmin()]} has {sizes.min()}."
        )
