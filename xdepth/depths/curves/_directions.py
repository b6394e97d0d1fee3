"""The random curves that ``random_projection`` projects on."""

import copy

import numpy as np
import pandas as pd

from ..._frame import Frame
from ..._frame.align import index_of
from ..._frame.order import ascending
from ..._frame.spacing import _places
from ._kernels import projections


class Directions:
    """Directions that follow the labels, whatever their order or the dimensions'.

    They are drawn for the points that count, as if the grid had no others.
    """

    def __init__(self, frame: Frame, count: int, rng: np.random.Generator) -> None:
        self.count, self._rng = count, copy.deepcopy(rng)
        self._shape = [frame.source.sizes[name] for name in frame.grid]
        #: For each axis, by name: its number, its points in order, and their places if any.
        self._axes: list[tuple[int, np.ndarray, np.ndarray | None]] = []
        for name in sorted(frame.grid, key=str):
            size, index = frame.source.sizes[name], index_of(frame.source, name)
            numbers = np.arange(size) if index is None else _places(index)
            if numbers is None or (index is not None and index.hasnans) or np.isinf(numbers).any():
                order, places = np.argsort(pd.Index(map(str, index)), kind="stable"), None
            else:
                order = np.arange(size)[ascending(frame.source[name])]
                places = numbers[order].astype(np.float64)
            self._axes.append((frame.grid.index(name), order, places))
        self._whole = self._draw(np.ones(self._shape, bool), rng)
        self._last = b"", self._whole

    def among(self, used: np.ndarray) -> np.ndarray:
        """The directions (point, count) for the flattened points that are ``used``."""
        if used.all() or not used.any():
            return self._whole
        key, lines = self._last
        if key != used.tobytes():
            lines = self._draw(used.reshape(self._shape), copy.deepcopy(self._rng))
            self._last = used.tobytes(), lines
        return lines

    def _draw(self, used: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        places: list[np.ndarray | int] = []
        sources = []
        for axis, order, along in self._axes:
            kept = np.isin(order, np.nonzero(used)[axis])
            size = int(kept.sum())
            if along is None:
                places.append(size)
            else:  # Labels that wrap around, as the days from July to June do, are evenly spaced.
                wraps = (np.diff(along[kept]) < 0).any()
                places.append(np.arange(size, dtype=float) if wraps else along[kept])
            sources.append(np.zeros(len(order), int))
            sources[-1][order[kept]] = np.arange(size)
        field = projections.directions(places, self.count, rng)
        for axis, source in enumerate(sources):
            if (source != np.arange(len(source))).any():
                field = field.take(source, axis)
        field = field.transpose(*np.argsort([axis for axis, _, _ in self._axes]), -1)
        return field.reshape(-1, self.count)
