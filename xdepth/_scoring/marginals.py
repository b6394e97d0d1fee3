"""The pointwise depths of the integrated family, by name and options."""

from numbers import Integral
from typing import Literal, NamedTuple

from .._kernels.ranks import formulas
from .._kernels.ranks.formulas import Formula

Estimator = Literal["count", "ecdf"]


class Marginal(NamedTuple):
    """A pointwise depth that depends on the counts alone."""

    formula: Formula
    #: The fewest observed values for which the formula is defined.
    least: int = 1
    #: When each count is off by a share s of m, the depth is off by at most ``slope × s``.
    #: One bound for all depths of order 2 lets them share a summary.
    slope: float = 2.0
    order: int = 2


#: The "count" and the "ecdf" form. A depth that is a function of F has just one.
_FORMS = {
    "mbd": (Marginal(formulas.pairs, 2), Marginal(formulas.pairs_ecdf)),
    "integrated": (Marginal(formulas.halfspace),) * 2,
    "fraiman_muniz": (Marginal(formulas.fraiman_muniz),) * 2,
    "total_variation": (Marginal(formulas.total_variation),) * 2,
    "mei": (Marginal(formulas.epigraph), Marginal(formulas.epigraph_ecdf)),
    "mhi": (Marginal(formulas.hypograph), Marginal(formulas.hypograph_ecdf)),
}


def marginal(method: str, estimator: str = "count", order: int = 2) -> Marginal:
    """Check the options of a pointwise depth and return it."""
    if not isinstance(method, str) or method not in _FORMS:
        raise ValueError(f"method={method!r} has no pointwise values. Choose from {list(_FORMS)}.")
    if estimator not in ("count", "ecdf"):
        raise ValueError(f"estimator must be 'count' or 'ecdf', not {estimator!r}.")
    if not isinstance(order, Integral) or order < 2:
        raise ValueError(f"order counts the curves in a band: an integer from 2, not {order!r}.")
    if order == 2:
        return _FORMS[method][estimator == "ecdf"]
    if method != "mbd":
        raise ValueError(f"order belongs to method='mbd', not to {method!r}.")
    order = int(order)
    slope = float(sum(range(2, order + 1)))
    if estimator == "ecdf":
        return Marginal(formulas.bands_ecdf, 1, slope, order)
    return Marginal(formulas.bands, order, slope, order)
