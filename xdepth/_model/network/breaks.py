"""Lasting steps in one number per curve, and which member of a network they belong to."""

from typing import NamedTuple

import numpy as np

from .._kernels.stepwise import find_steps

#: A regime has at least this many curves. Longer series are tested as that many means.
SHORTEST, _BLOCKS = 3, 64
#: A trend must lower the deviance by this much, as it must to predict held-out values better.
_TREND = 2.0


class Series(NamedTuple):
    """One number per member and curve, and what else may move it."""

    values: np.ndarray
    #: Inverse variances, 0 where a curve is unobserved.
    weights: np.ndarray
    #: Columns (column, curve) that are always allowed for, such as the season.
    cycles: np.ndarray
    #: The curves' times, and the members that may drift with them.
    times: np.ndarray
    drifting: np.ndarray
    #: Per member. Smaller steps do not count.
    smallest: np.ndarray


class Steps(NamedTuple):
    """Per curve: the height of its regime, and on a regime's first curve its p-value, else 1."""

    heights: np.ndarray
    chances: np.ndarray


def reach(curves: int) -> int:
    """How many curves apart two dates for the same event may be, in a series of so many."""
    return max(SHORTEST - 1, 2 * curves // _BLOCKS)


def steps_of(series: Series, member: int, values: np.ndarray, level: float) -> Steps:
    """The steps in a member's ``values``. The heights have a mean of 0."""
    found = Steps(np.zeros(len(values)), np.ones(len(values)))
    at = np.flatnonzero(series.weights[member])
    if len(at) < 2 * SHORTEST:
        return found
    weights = series.weights[member, at] / series.weights[member, at].mean()
    values = _tamed(values[at], weights)
    values -= values.mean()
    if not (unit := np.sqrt(values @ values / len(at))) > 1e-6:
        return found
    time = series.times[at] - series.times[at].mean()
    cycles = series.cycles[: len(at) // 8 * 2, at]
    columns = np.vstack([values / unit, cycles, time / max(abs(time).max(), 1e-300)])
    blocks = min(len(at), _BLOCKS)
    edges = np.arange(blocks + 1) * len(at) // blocks
    totals = np.add.reduceat(weights, edges[:-1])
    means = np.add.reduceat(columns * weights, edges[:-1], 1) / totals
    least, shortest = max(-(-SHORTEST * blocks // len(at)), 2), max(SHORTEST, len(at) // blocks)
    chances, sloping = np.empty((2, blocks))
    drifting = bool(series.drifting[member])
    cost = find_steps(means[:-1], totals, least, level, drifting, chances)
    if drifting and find_steps(means, totals, least, level, True, sloping) + _TREND < cost:
        chances = sloping
    else:
        columns = columns[:-1]
    chosen = np.flatnonzero(chances < 1)
    if not len(chosen):
        return found

    starts = edges[chosen]
    heights, rest, noise = _fit(columns, weights, starts)
    for k in range(len(starts)):
        low, high = np.r_[0, starts, len(at)][[k, k + 2]]
        errors = (rest - heights[k : k + 2, None]) * np.sqrt(weights)
        starts[k] = low + _likeliest(errors[:, low:high], at[low:high], noise, shortest)
    heights = _fit(columns, weights, starts)[0]
    while len(starts) and (sizes := unit * abs(np.diff(heights))).min() < series.smallest[member]:
        starts, chosen = np.delete(starts, sizes.argmin()), np.delete(chosen, sizes.argmin())
        heights = _fit(columns, weights, starts)[0]
    found.chances[at[starts]] = chances[chosen]
    found.heights[:] = unit * heights[(found.chances < 1).cumsum()]
    found.heights[:] -= found.heights[at] @ weights / len(at)
    return found


def _fit(
    columns: np.ndarray, weights: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The regimes' heights, the values less what the other columns explain, and the variance."""
    regime = np.searchsorted(starts, np.arange(len(weights)), "right")
    design = np.vstack([columns[1:], regime == np.arange(len(starts) + 1)[:, None]])
    gram = design * weights @ design.T + 1e-9 * np.eye(len(design))
    fit = np.linalg.solve(gram, design @ (weights * columns[0]))
    noise = weights @ (columns[0] - fit @ design) ** 2 / (len(weights) - len(fit))
    return fit[len(columns) - 1 :], columns[0] - fit[: len(columns) - 1] @ columns[1:], noise


def _likeliest(errors: np.ndarray, at: np.ndarray, noise: float, shortest: int) -> int:
    """The start that is most probably right or one off, from the errors under the two regimes."""
    before, after = 3 * np.log1p(errors**2 / (3.7 * noise + 1e-12))  # Student's t, 5 degrees.
    cost = (before - after).cumsum()[shortest - 1 : -shortest]
    places = at[shortest : len(at) - shortest + 1] - at[0]
    chance = np.bincount(places, np.exp(cost.min() - cost))
    return shortest + int(np.convolve(chance, [0.9, 1, 0.9])[places + 1].argmax())


def _tamed(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Odd curves drawn in to near the running median, which follows every regime."""
    reach = SHORTEST - 1
    middles = np.arange(len(values)).clip(reach, len(values) - 1 - reach)
    running = np.sort(values[middles[:, None] + np.arange(-reach, reach + 1)])[:, reach]
    jumps = np.sort(abs(np.diff(values)) / np.sqrt(1 / weights[1:] + 1 / weights[:-1]))
    limit = (3 + 15 / len(values)) * jumps[int(0.68 * len(jumps))] / np.sqrt(weights)
    return values.clip(running - limit, running + limit)


class Links(NamedTuple):
    """Each member's candidates (member, k), and their weights (member, curve, k) in it."""

    candidates: np.ndarray
    shares: np.ndarray

    def passed(self, member: int, values: np.ndarray) -> np.ndarray:
        """What the others' ``values`` (member, curve) add to a member's prediction."""
        return np.einsum("ck,kc->c", self.shares[member], values[self.candidates[member]])


def network_steps(series: Series, links: Links, level: float) -> Steps:
    """The steps in residuals, where each member's also show, reversed, in those that it explains.

    The clearest steps are taken first, and out of their neighbours' residuals. What is left of
    those is then tested anew.
    """
    found = Steps(np.zeros(series.values.shape), np.ones(series.values.shape))

    def search(member: int) -> Steps:
        values = series.values[member] + links.passed(member, found.heights)
        return steps_of(series, member, values, level)

    members = range(len(series.values))
    if not links.shares.any():
        for member in members:
            found.heights[member], found.chances[member] = search(member)
        return found
    # What each member's search last gave, when that was, and when its heights last moved.
    offers: dict[int, Steps] = {}
    seen, moved = np.zeros(len(members)), np.ones(len(members))
    clock = 1

    def offer(member: int) -> Steps:
        if member not in offers or moved[links.candidates[member]].max() > seen[member]:
            offers[member], seen[member] = search(member), clock
        return offers[member]

    for _ in range(3):
        # In units of the prediction's error, a step is largest at the member that has it.
        evidence = [series.weights[member] @ offer(member).heights ** 2 for member in members]
        for member in np.argsort(evidence, kind="stable")[::-1].tolist():
            steps = offer(member)
            if abs(steps.heights - found.heights[member]).max() > 0.05 * abs(steps.heights).max():
                moved[member] = clock = clock + 1
            found.heights[member], found.chances[member] = steps
    return found
