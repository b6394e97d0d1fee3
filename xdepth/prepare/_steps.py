"""Find the steps of a record, and the regular times that its stamps stand for."""

import numpy as np


def commonest(values: np.ndarray) -> int:
    """The mode; of several, the smallest."""
    middle = values[len(values) // 2]
    if 2 * np.count_nonzero(values == middle) > len(values):
        return int(middle)
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])


def sustained(gaps: np.ndarray, least: int) -> np.ndarray:
    """Whether each gap lies in a run of at least so many equal ones."""
    lengths = np.diff(np.flatnonzero(np.diff(gaps, prepend=-1, append=-1)))
    return np.repeat(lengths >= least, lengths)


def quiet_phase(times: np.ndarray, step: int) -> tuple[int, int]:
    """The middle and the length of the longest part of the step in which no time falls."""
    phases = np.unique(times % step)
    arcs = np.diff(phases, append=phases[0] + step)
    longest = arcs.argmax()
    return int(phases[longest] + arcs[longest] // 2) % step, int(arcs[longest])
