"""The one model of what a curve should have looked like.

``explain`` serves a call's labelled curves. ``model.Model`` is the same on bare arrays.
"""

from .explanation import Explanation as explain

__all__ = ["explain"]
