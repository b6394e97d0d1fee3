"""The conformal quantile."""

import numpy as np
import pytest

from xdepth.predict._conformal import conformal_quantile, fewest, require_sample


@pytest.mark.parametrize(("count", "rank"), [(9, 9), (19, 18), (20, 19), (99, 90), (100, 91)])
def test_the_rank_counts_the_new_score(count, rank):
    scores = np.random.default_rng(0).permutation(count) + 1.0
    assert conformal_quantile(scores, 0.9) == rank
    assert conformal_quantile(np.append(scores, [np.nan] * 5), 0.9) == rank


def test_too_few_scores_give_no_bound():
    scores = np.arange(18.0).reshape(9, 2)
    scores[0, 1] = np.nan
    np.testing.assert_array_equal(conformal_quantile(scores, 0.9, axis=0), [16, np.nan])


def test_the_error_names_a_confidence_that_works():
    assert [fewest(c) for c in (0.5, 0.8, 0.9, 0.95, 0.99)] == [1, 4, 9, 19, 99]
    with pytest.raises(ValueError, match=r"at least 9 curves.*has 6.*confidence=0.857 or less"):
        require_sample(6, 0.9)
    require_sample(6, 0.857)
