"""The one model of what a curve should have looked like.

``explain`` serves a call's labelled curves. ``model.Model`` is the same on bare arrays.
"""

from collections.abc import Hashable

from .._frame import Frame
from .._frame.vocabulary import Context, Given
from .explanation import Explanation
from .network.changes import changes
from .network.explanation import Networked
from .network.residuals import point_sizes
from .robust import curve_means

__all__ = [
    "Explanation",
    "Networked",
    "changes",
    "curve_means",
    "explain",
    "point_sizes",
]


def explain(
    frame: Frame, context: Context, given: Given, neighbours: Hashable | None = None
) -> Explanation:
    """The model for a call's keywords, which it checks."""
    if neighbours is None:
        return Explanation(frame, context, given)
    return Networked(frame, context, given, neighbours)
