"""The conformal quantile (Vovk, Gammerman and Shafer 2005; Lei and others 2018).

A new score that is exchangeable with n held-out ones is at most the k-th smallest of them with a
chance of k / (n + 1), whatever their distribution.
"""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

#: Keeps a product such as 0.9 * 20 from rounding up to the next rank.
_SLACK = 1e-9


def checked_confidence(confidence: Any) -> float:
    """``confidence=`` as a float."""
    if not isinstance(confidence, Real) or not 0 < float(confidence) < 1:
        raise ValueError(
            f"confidence is a chance between 0 and 1, such as 0.9, not {confidence!r}."
        )
    return float(confidence)


def fewest(confidence: float) -> int:
    """The number of scores that this confidence needs."""
    return max(math.ceil(confidence / (1 - confidence) - _SLACK), 1)


def require_sample(count: int, confidence: float, what: str = "curves") -> None:
    """Stop if ``count`` held-out scores cannot give the confidence, and say what they allow."""
    if count < fewest(confidence):
        allowed = math.floor(1000 * count / (count + 1)) / 1000
        remedy = f"Use confidence={allowed:g} or less, or a larger sample." if count else ""
        raise ValueError(
            f"confidence={confidence:g} needs at least {fewest(confidence)} {what}, but the sample "
            f"has {count}. {remedy}".rstrip()
        )


def conformal_quantile(scores: ArrayLike, confidence: float, axis: int = -1) -> np.ndarray:
    """The bound that a new score keeps with at least this chance, along ``axis``.

    NaN scores do not count. The bound is NaN where too few are left.
    """
    ordered = np.sort(np.moveaxis(np.asarray(scores, float), axis, -1))
    if not ordered.shape[-1]:
        return np.full(ordered.shape[:-1], np.nan)
    counts = np.count_nonzero(ordered == ordered, axis=-1, keepdims=True)
    ranks = np.ceil(confidence * (counts + 1) - _SLACK).astype(int)
    bounds = np.take_along_axis(ordered, np.clip(ranks, 1, ordered.shape[-1]) - 1, -1)
    return np.where(ranks <= counts, bounds, np.nan)[..., 0]
