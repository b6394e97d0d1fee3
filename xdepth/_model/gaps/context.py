"""The calendar and the covariates, as gaps need them."""

from typing import Any

import numpy as np

from ..._engine import Field
from ..._frame import Frame
from ..._frame.vocabulary import Context, Given
from ..explanation import Explanation


class Steady(Explanation):
    """An ``Explanation`` without local means, whose place the curves next in time take.

    Local means see both sides of a hidden gap but only the past of a forecast, so trials would
    overrate them.
    """

    def __init__(self, frame: Frame, context: Context, given: Given) -> None:
        super().__init__(frame, context, given)
        self._terms = self._terms._replace(windows=())

    def _run(self, wanted: str, baseline: bool = False) -> Field:
        if wanted == "spread":  # Gaps are predicted in the data's own scale.
            return Field(np.ones((1,) * self._frame.data.array.ndim), "value")
        return super()._run(wanted, baseline)

    @property
    def key(self) -> tuple[Any, ...]:
        return *super().key, "steady"
