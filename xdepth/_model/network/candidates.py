"""Which members may explain each member: those most like it at a sample of the times."""

from typing import NamedTuple

import numpy as np

from .anomalies import spaced

#: Each member has up to this many candidates, taken from that many with the best correlation.
CANDIDATES, _SHORTLIST = 24, 128
#: Members are compared at this many times, and each with about that many others at most.
_TIMES, _COMPARED = 2048, 1024


class Sketch(NamedTuple):
    """The network at some of its times: values or 0, where they are seen, and in which eras."""

    values: np.ndarray
    seen: np.ndarray
    eras: np.ndarray

    @classmethod
    def of(cls, anomalies: np.ndarray, known: int) -> "Sketch":
        members, _, points = anomalies.shape
        values = anomalies.reshape(members, -1)[:, spaced(known * points, _TIMES)].clip(-4, 4)
        seen = values == values
        values[~seen] = 0
        values /= np.sqrt(np.square(values).sum(1) / seen.sum(1))[:, None]
        some = anomalies[:, :known, spaced(points, 8)]
        counts = np.add.reduceat((some == some).sum(-1), np.unique(np.arange(64) * known // 64), 1)
        return cls(np.nan_to_num(values), seen.astype(np.float32), 2 * counts > counts.max(0))

    def likeness(self, these: np.ndarray, those: np.ndarray | slice) -> np.ndarray:
        """A lower bound for the correlation of each pair, at the times that both have."""
        ours, theirs, seen = self.values[these], self.values[those], self.seen[those]
        counts = self.seen[these] @ seen.T
        squares = np.square(ours) @ seen.T * (self.seen[these] @ np.square(theirs).T)
        found = ours @ theirs.T / np.sqrt(squares)
        found -= 2 * (1 - found**2) / np.sqrt(counts)
        return np.where((counts >= 12) & (found == found), found, -np.inf)

    def districts(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Groups of members, each with the members among which to look for its candidates.

        In a large network, each member joins the most similar of some well-observed ones, and
        looks among those that are nearest to that.
        """
        everyone = np.arange(len(self.values))
        if len(everyone) <= 2 * _COMPARED:
            return [(part, everyone) for part in np.array_split(everyone, len(everyone) // 256 + 1)]
        observed = self.seen.sum(1)
        hubs = everyone[observed >= np.median(observed)]
        hubs = hubs[spaced(len(hubs), min(len(everyone) // 32, _COMPARED))]
        likeness = self.likeness(hubs, slice(None))
        home = likeness.argmax(0)
        return [
            (part, np.union1d(part, np.argpartition(-likeness[hub], _COMPARED)[:_COMPARED]))
            for hub in np.unique(home)
            for group in [everyone[home == hub]]
            for part in np.array_split(group, len(group) // 256 + 1)
        ]

    def candidates(self, members: np.ndarray, among: np.ndarray) -> list[np.ndarray]:
        """The best correlated members, such that each era has its share of them."""
        found = []
        for member, row in zip(members, self.likeness(members, among), strict=True):
            row[among == member] = -np.inf
            best = np.argsort(-row, kind="stable")[:_SHORTLIST]
            best = best[row[best] > 0]
            # A record that is in the network twice is no evidence for itself.
            twin = row[best] > 0.9999
            best = among[best if twin.all() else best[~twin]]
            eras = self.eras[best]
            rank = np.where(eras, eras.cumsum(0), _SHORTLIST).min(1, initial=_SHORTLIST)
            found.append(best[np.sort(np.argsort(rank, kind="stable")[:CANDIDATES])])
        return found
