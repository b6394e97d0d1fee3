"""The order of many complete curves by their extremes, against Python's order of lists."""

from bisect import bisect

import numpy as np
import pytest

from tests.support import close, curves


def words(x, sample, repeats):
    """Each curve's levels in order, each as many times as its point's weight."""
    lead = (sample < x[:, None]).sum(axis=1) - (sample > x[:, None]).sum(axis=1)
    return np.sort((len(sample) - abs(lead)).repeat(repeats, axis=1)).tolist()


@pytest.mark.parametrize("weights", [[1, 1], [1] * 7, [2, 0, 2, 2, 0, 2, 2], [1, 3, 0, 2, 1, 1, 2]])
def test_curves_that_share_their_lowest_levels(weights):
    x = np.random.default_rng(0).integers(0, 4, (1300, len(weights)))
    for data, sample in (x, None), (x[:200], x[200:]):
        pool = data if sample is None else sample
        theirs = sorted(words(pool, pool, weights))
        expected = [bisect(theirs, word) / len(pool) for word in words(data, pool, weights)]
        reference = None if sample is None else curves(sample)
        close(curves(data).depth.extremal("t", weights=weights, reference=reference), expected)
