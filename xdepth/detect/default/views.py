"""The grids on which curves are judged: the points that the sample has, and a coarser step's.

A norm sees only its view's points, as if they had been selected beforehand. So a point that no
curve has changes nothing, and an hourly day among 15-minute ones is a whole curve.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._reference.identity import Known
from ._kernels import stretches
from .kinds import account
from .lattice import Lattice
from .norm import Curves, Judged, Norm

#: The places at which a norm is cut short for curves that end early.
_ENDS = 24


class Part(NamedTuple):
    """The problems of a tile that have as many points in a view, and where those are stored."""

    view: int
    lattice: Lattice
    problems: np.ndarray
    at: np.ndarray
    weights: np.ndarray

    def select(self, tile: np.ndarray) -> np.ndarray:
        """This part of curves (problem, row, point), with NaN where a point has no weight."""
        tile = tile if len(self.problems) == len(tile) else tile[self.problems]
        if not (self.at == self.at[0]).all():
            tile = np.take_along_axis(tile, self.at[:, None], 2)
        elif not np.array_equal(self.at[0], np.arange(tile.shape[2])):
            tile = tile.take(self.at[0], 2)
        tile = tile if self.weights.all() else np.where(self.weights[:, None] > 0, tile, np.nan)
        return np.ascontiguousarray(tile)

    def curves(self, tiles: Sequence[np.ndarray]) -> Curves:
        """From the tiles of the values, and of the raw values if those differ."""
        selected = [self.select(tile) for tile in tiles]
        return Curves(selected[0], selected[-1])


class Fit(NamedTuple):
    """A part's norm, and the means to recognise the curves that it has learnt from."""

    part: Part
    norm: Norm
    known: Known
    #: What ``fit`` was given besides the part, and its results for the first so many points.
    given: tuple[Curves, float, np.ndarray]
    shorter: dict[tuple[int, bytes], "Fit"]

    def judge(self, tiles: Sequence[np.ndarray]) -> tuple[Judged, np.ndarray]:
        """How new curves are judged, and their raw values in this part."""
        curves = self.part.curves(tiles)
        return self.norm.judge(curves, self.known.twins(curves.raw)), curves.raw

    def until(self, end: int, some: np.ndarray) -> "Fit":
        """The fit of some of the problems to their first points."""
        part, (sample, level, size) = self.part, self.given
        problems, at, weights = part.problems[some], part.at[some, :end], part.weights[some, :end]
        part = Part(part.view, Lattice((end,), None), problems, at, weights)
        if (key := (end, some.tobytes())) not in self.shorter:
            sample = Curves(*(np.ascontiguousarray(each[some, :, :end]) for each in sample))
            self.shorter[key] = fit(part, sample, level, size[some])[0]
        return self.shorter[key]._replace(part=part)


def parts(lattice: Lattice, weights: np.ndarray) -> Iterator[Part]:
    """From the weights (problem, point, view), which are 0 outside a view."""
    for view in range(weights.shape[2]):
        for own, problems, at in lattice.restricted(weights[..., view] > 0):
            yield Part(view, own, problems, at, weights[problems[:, None], at, view])


def fit(part: Part, sample: Curves, level: float, size: np.ndarray | None) -> tuple[Fit, Judged]:
    """Fit a part to curves, which are the whole sample unless its ``size`` is given."""
    seen = ~np.isnan(sample.raw)
    size = seen.any(axis=2).sum(axis=1) if size is None else size
    norm = Norm(part.lattice, part.weights * seen.sum(axis=1, dtype=np.int16))
    fitted = Fit(part, norm, Known(sample.raw), (sample, level, size), {})
    return fitted, norm.fit(sample, level, size)


def _expected(fitted: Fit, raw: np.ndarray, own: np.ndarray, tile: np.ndarray | None) -> np.ndarray:
    """A tile's expected curves, or the median of the others in problems for which it has none."""
    if tile is None:
        return fitted.norm.expected(raw, own)
    expected = fitted.part.select(tile)
    plain = np.isnan(expected).all(axis=(1, 2), keepdims=True)
    return np.where(plain, fitted.norm.expected(raw, own), expected) if plain.any() else expected


class Verdicts:
    """The results for a tile, gathered from its parts: the finer view's, then the coarser one's."""

    def __init__(self, shape: tuple[int, ...], detail: bool) -> None:
        self.score, self.excess = np.full((2, *shape[:2]), np.nan)
        self.kind = np.zeros(shape[:2], np.int8)
        self.first, self.last = np.full((2, *shape[:2]), -1)
        self.values = [np.full(shape, np.nan), np.zeros(shape, bool)] if detail else []

    def add(
        self,
        fitted: Fit,
        found: Judged,
        raw: np.ndarray,
        expected: np.ndarray | None,
        coarse: np.ndarray,
        few: np.ndarray,
    ) -> np.ndarray:
        """A curve gets the verdict of its own step. A few finer ones get the higher score.

        Returns which of the part's curves took this verdict.
        """
        part, before = fitted.part, self.score[fitted.part.problems]
        higher = (few[part.problems, None] > 0) & (found.score > before)
        taken = ~np.isnan(found.score) & (np.isnan(before) | (coarse[part.problems] > 0) | higher)
        p, i = np.nonzero(taken)
        rows = part.problems[p], i
        kind, first, last, mask = account(fitted.norm, found, bool(self.values))
        expected = _expected(fitted, raw, found.own, expected)
        excess = np.empty(kind.shape)
        stretches.mean_departure(raw, expected, first, last, excess)
        self.score[rows], self.kind[rows] = found.score[taken], kind[taken]
        self.first[rows], self.last[rows] = part.at[p, first[taken]], part.at[p, last[taken]]
        self.excess[rows] = excess[taken]
        if mask is not None:
            problems, at = part.problems[:, None, None], part.at[:, None]
            everywhere = problems, np.arange(raw.shape[1])[:, None], at
            unset = np.isnan(self.values[0][everywhere]) | taken[..., None]
            self.values[0][everywhere] = np.where(unset, expected, self.values[0][everywhere])
            self.values[1][rows] = False
            self.values[1][rows[0][:, None], i[:, None], part.at[p]] = mask[taken]
        return taken

    def add_new(
        self,
        fitted: Fit,
        data: Sequence[np.ndarray],
        expected: np.ndarray | None,
        coarse: np.ndarray,
        few: np.ndarray,
    ) -> None:
        """Judge curves against a reference. One that ends early meets the reference's beginning.

        Fences that allow for a wild evening would let anything pass in the morning.
        """
        found, raw = fitted.judge(data)
        new = self.add(fitted, found, raw, expected, coarse, few) & (found.own < 0)
        points = raw.shape[2]
        if len(fitted.part.lattice.shape) > 1 or not np.isnan(raw[new, -1]).any():
            return
        step = -(-points // _ENDS)
        ends = points - np.isnan(raw[..., ::-1]).argmin(axis=2)
        ends = np.where(new, np.maximum(-(-ends // step) * step, 2), points)
        for end in np.unique(ends[ends < points]):
            some, rows = (np.flatnonzero((ends == end).any(axis)) for axis in (1, 0))
            short, tiles = fitted.until(int(end), some), [tile[:, rows] for tile in data]
            anew = Verdicts(tiles[0].shape, bool(self.values))
            wanted = None if expected is None else expected[:, rows]
            taken = anew.add(short, *short.judge(tiles), wanted, np.zeros((len(few), 1)), few)
            p, i = np.nonzero(taken & (ends == end)[some][:, rows])
            p = short.part.problems[p]
            for ours, theirs in zip(self._findings(), anew._findings(), strict=True):
                ours[p, rows[i]] = theirs[p, i]

    def _findings(self) -> list[np.ndarray]:
        """``arrays`` without the expected values, which go on past an early end."""
        return [self.score, self.kind, self.first, self.last, self.excess, *self.values[1:]]

    def arrays(self) -> list[np.ndarray]:
        """The score, kind, first and last point and excess; then the expected values and mask."""
        return [self.score, self.kind, self.first, self.last, self.excess, *self.values]
