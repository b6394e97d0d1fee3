"""Rank tests between groups of curves or points."""

from collections.abc import Hashable, Iterator
from functools import partial
from numbers import Integral
from typing import Any, Literal

import numpy as np
import xarray as xr

from .._engine import Field, Output, sweep
from .._frame import Dims, Frame, Weights, checks, needs_one_variable
from .._frame.cost import afford
from .._frame.weighting import grid_weights, ratio
from .._reference import serial, storage
from .._reference.identity import equal_rows
from .._scoring.method import Method, resolve
from .._scoring.ordering import depths_of, rounded
from . import _options
from ._kernels import permutation

__all__ = ["rank_test"]

#: Permutations by default, and the group size from which the scale test does without them.
_PERMUTATIONS, _LARGE = 1999, 50
#: Nanoseconds for one product of the location test.
_PRODUCT = 0.6


@needs_one_variable
def rank_test(
    data: xr.DataArray,
    dim: Dims,
    *,
    group: Hashable | xr.DataArray,
    test: Literal["scale", "location"] = "scale",
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    method: Method | None = None,
    permutations: int | None = None,
    match_gaps: bool | None = None,
    sample: Dims | None = None,
    weights: Weights = None,
    component: Hashable | None = None,
    rng: checks.Seed = None,
) -> xr.Dataset:
    """Test whether two or more groups of curves or points share one distribution.

    The scale test ranks the depths in the pooled sample, where a more dispersed group lies
    further out, and takes Kruskal and Wallis's H of those ranks. It is nearly blind to a shift.
    The location test ranks the values at each grid point or coordinate, as the rank-based depths
    do, and takes the mean of the pointwise H, so shifts of either sign add up. Ties get
    mid-ranks, and H is corrected for them.

    A curve's depth depends on how much of it is observed, so groups with different gaps would
    differ for that reason alone. Where the gaps differ, each curve also takes on the gaps of one
    curve from every other group. Gaps must be unrelated to the values. If a group is rounded more
    coarsely than the others, all are compared at its resolution. If the curves are labelled by
    dates or years, the p-value allows for their serial correlation, measured within the groups.
    A whole problem is held in memory, unless ``method`` holds depths.

    Parameters
    ----------
    {shared}
    group : str, DataArray or Series
        Each curve's label, or the name of the coordinate that holds it. It is loaded at once.
    test : {"scale", "location"}, default "scale"
        The kind of difference to look for.
    alternative : {"two-sided", "greater", "less"}, default "two-sided"
        For the scale of two groups: "greater" if the second, in sorted order, is more dispersed.
        The statistic is then Wilcoxon's standardised rank sum of its depths, negative if so.
    method : str, callable or DataArray, optional
        The depth of the scale test: "mbd" by default. For a cloud, name one such as "halfspace".
    permutations : int, optional
        By default 1,999, except that the scale test uses the asymptotic distribution once every
        group has 50 curves beyond its share of the largest tie. 0 forces that.
    match_gaps : bool, optional
        Always or never match the gaps. By default they are matched if the groups' coverage, or
        number of gaps, differs at the 10% level.

    Returns
    -------
    Dataset
        ``statistic``, ``pvalue`` and the ``permutations`` used; for each ``group``, its ``count``
        and its ``mean_rank`` from 0 to 1: of the depths, so low is dispersed, or of the values.
        NaN for a problem with fewer than two groups observed.

    References
    ----------
    Liu and Singh (2006), as in Vencálek's section 1.3.

    Examples
    --------
    >>> da = xr.DataArray(np.random.default_rng(0).normal(size=(40, 12)), dims=("year", "t"))
    >>> late = da.year >= 20
    >>> float((da * (1 + late)).depth.rank_test("t", group=late).pvalue)
    0.0005
    """
    _options.choice(test, "test", "scale", "location")
    _options.choice(alternative, "alternative", "two-sided", "greater", "less")
    frame = Frame.of(locals(), joint=True)
    numbered, labels = _options.groups(frame, group)
    codes = frame.field(numbered, "curve", "group")
    _check(frame, numbered, labels.tolist(), test, alternative, method, permutations)
    seed = checks.seed(rng)
    if test == "scale" and method is None:
        method = "mbd"

    dated = serial.time_order(frame.source, frame.sample)
    if not isinstance(method, xr.DataArray):
        frame = _holding(frame, storage.pooled(frame, codes, shifts=test == "location"))
    if isinstance(method, xr.DataArray) or (method and resolve(method, frame).for_clouds):
        if match_gaps:
            raise ValueError("match_gaps needs a depth of curves as method, by name or function.")
    elif match_gaps is not False:
        frame = _with_matched_gaps(frame, codes, bool(match_gaps), seed)
    if method is None:
        fields = [codes, frame.data, grid_weights(frame)]
    else:
        fields = [codes, depths_of(frame, method)]
    run = partial(_test, len(labels), alternative, permutations, seed, dated)
    outputs = [Output("problem"), Output("problem"), Output("problem", dtype=np.int64)]
    outputs += [Output("problem", (len(labels),), kind) for kind in (np.int64, np.float64)]
    found = sweep(run, fields, outputs, frame.axes, whole="problem", name="rank_test")

    described = {
        "statistic": "Kruskal-Wallis H" if alternative == "two-sided" else "standardised rank sum",
        "pvalue": "p-value",
        "permutations": "permutations behind the p-value, 0 if it is asymptotic",
        "count": "number of curves compared",
        "mean_rank": f"mean relative rank of the {'depths' if test == 'scale' else 'values'}",
    }
    variables = {
        name: frame.variable(field, {"long_name": text}, "group" if out.extra else None)
        for (name, text), field, out in zip(described.items(), found, outputs, strict=True)
    }
    attrs = {"long_name": f"rank test for {test}", "test": test, "alternative": alternative}
    result = frame.dataset(variables, attrs | {"method": method, "weights": weights})
    return result.drop_vars("group", errors="ignore").assign_coords(group=labels.to_numpy())


def _check(
    frame: Frame,
    numbered: xr.DataArray,
    labels: list[Hashable],
    test: str,
    alternative: str,
    method: Method | None,
    permutations: int | None,
) -> None:
    if len(labels) < 2 or not set(numbered.dims) & set(frame.sample):
        raise ValueError(
            f"group must split the curves along {frame.sample} into at least two groups, but has "
            f"the dimensions {numbered.dims} and the labels {labels[:5]}."
        )
    copies = np.prod([frame.source.sizes[d] for d in frame.sample if d not in numbered.dims])
    sizes = np.bincount(numbered.values.ravel().astype(int)) * copies
    if sizes.min() < 2:
        raise ValueError(
            f"The group {labels[sizes.argmin()]!r} has only one curve, and two are needed. Merge "
            "or drop it; envelope_test compares one curve with many."
        )
    if alternative != "two-sided" and (test != "scale" or len(labels) > 2):
        raise ValueError(f"alternative={alternative!r} is for the scale of exactly two groups.")
    if permutations is not None and (not isinstance(permutations, Integral) or permutations < 0):
        raise ValueError(f"permutations is a count, such as 9999, not {permutations!r}.")
    if test == "location" and method is not None:
        raise ValueError("The location test ranks the values themselves: leave out method=.")
    if test == "location" and permutations == 0:
        raise ValueError("The location test has no asymptotic p-value: leave out permutations=0.")
    count = _PERMUTATIONS if permutations is None else permutations
    # A group's members are picked out at about the cost of 30 products.
    columns = frame.points * frame.source.sizes.get(frame.component, 1)
    if test == "location":
        afford(
            f"Taking {count:,} permutations of {frame.size:,} curves in {len(labels):,} groups",
            frame, _PRODUCT * count * len(labels) * frame.size * (columns + 30),
            "Merge groups, keep problems apart with sample=, or use fewer permutations.",
        )  # fmt: skip


def _with_matched_gaps(frame: Frame, codes: Field, always: bool, seed: int) -> Frame:
    output = Output("value", frame.data.array.shape[frame.axes.ndim :])
    match, fields = partial(_match, always, seed), [frame.data, codes]
    (values,) = sweep(match, fields, [output], frame.axes, whole="problem", name="match_gaps")
    return _holding(frame, values)


def _holding(frame: Frame, values: Field) -> Frame:
    data = frame.label(values, frame.source.name, {}, frame.extra)
    held = Frame(data, frame.grid, sample=frame.sample, component=frame.component, joint=True)
    return held.using(frame.options._asdict())


def _alike(codes: np.ndarray, observed: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
    """Problems whose observed rows have the same groups: an index of those rows, and the groups."""
    for problems in equal_rows(np.where(observed, codes, -1)):
        rows = np.flatnonzero(observed[problems[0]])
        if len(rows):
            yield np.ix_(np.array(problems), rows), codes[problems[0], rows].astype(np.intp)


def _match(always: bool, seed: int, tile: np.ndarray, codes: np.ndarray) -> np.ndarray:
    values = tile.reshape(*codes.shape, -1)
    seen = ~np.isnan(values)
    for (problems, rows), labels in () if seen.all() else _alike(codes, seen.any(axis=2)):
        differ = slice(None) if always else permutation.gaps_differ(seen[problems, rows], labels)
        for p in problems[differ, 0]:
            kept = permutation.matched(seen[p, rows[0]], labels, seed)
            values[p, rows[0]] = np.where(kept, values[p, rows[0]], np.nan)
    return tile


def _test(
    size: int,
    alternative: str,
    permutations: int | None,
    seed: int,
    dated: np.ndarray | None,
    codes: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray | None = None,
) -> list[np.ndarray]:
    """``values`` are depths, or with ``weights`` the data."""
    statistic, pvalue = np.full((2, len(codes)), np.nan)
    used, counts = np.zeros(len(codes), np.int64), np.zeros((len(codes), size), np.int64)
    means = np.full(counts.shape, np.nan)
    columns = (rounded(values) if weights is None else values).reshape(*codes.shape, -1)
    for index, labels in _alike(codes, ~np.isnan(columns).all(axis=2)):
        p, sizes = index[0][:, 0], np.bincount(labels, minlength=size)
        counts[p] = sizes
        if np.count_nonzero(sizes) < 2:
            continue
        ranks = permutation.midranks(columns[index].mT)
        share = np.ones((len(p), 1))
        if weights is not None:
            share = weights[p].repeat(ranks.shape[1] // weights.shape[1], axis=1)
        seen, member = ~np.isnan(ranks), permutation.membership(labels, size)
        sums = np.einsum("pc,pcn->pn", share, np.where(seen, ranks, 0)) @ member
        totals = np.einsum("pc,pcn->pn", share * seen.sum(axis=2), seen) @ member
        means[p] = 0.5 + ratio(sums, totals)
        used[p] = _PERMUTATIONS if permutations is None else permutations
        if permutations is None and weights is None and sizes[sizes > 0].min() >= _LARGE - 1:
            tied = np.array([np.unique(row, return_counts=True)[1].max() for row in ranks[:, 0]])
            used[p] *= sizes[sizes > 0].min() * (1 - tied / len(labels)) < _LARGE - 1
        white = serial.DEPTHS if weights is None else serial.VALUES
        order = None if dated is None else np.argsort(np.argsort(dated)[index[1][0]])
        for count in np.unique(used[p]):
            some = used[p] == count
            found = _decide(
                ranks[some], share[some], labels, alternative, count, seed, order, white
            )
            statistic[p[some]], pvalue[p[some]] = found
    return [statistic, pvalue, used, counts, means]


def _decide(
    ranks: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    alternative: str,
    permutations: int,
    seed: int,
    order: np.ndarray | None,
    white: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The statistics and p-values of problems that share their labels, and so their shuffles."""
    from scipy.special import chdtrc, ndtr

    groups, kruskal = np.unique(labels), permutation.KruskalWallis(ranks, weights)
    sign = -1 if alternative == "greater" else 1

    def extremity(labels: np.ndarray) -> np.ndarray:
        h = kruskal(labels, groups)
        if alternative == "two-sided":
            return h
        return sign * np.sign(ranks[:, 0] @ labels.T) * np.sqrt(h)

    found = extremity(labels[None])
    if permutations:
        blocks = permutation.shuffles(labels, permutations, len(kruskal.scores), seed)
        reached = sum((extremity(block) >= found - 1e-9).sum(axis=1) for block in blocks)
        tail: Any = (1 + reached) / (1 + permutations)
    elif alternative == "two-sided":
        tail = chdtrc(len(groups) - 1, found[:, 0])
    else:
        tail = ndtr(-found[:, 0])
    if order is not None:
        scores, seen = kruskal.scores.reshape(ranks.shape)[..., order], ~np.isnan(ranks[..., order])
        one_sided = alternative != "two-sided"
        tail = serial.pvalue(scores, seen, labels[order], found[:, 0], tail, one_sided, white)
    varies = kruskal.scores.reshape(len(ranks), -1).any(axis=1)
    return np.where(varies, sign * found[:, 0], 0), np.where(varies, tail, 1)
