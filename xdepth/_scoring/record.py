"""What each depth declares about itself, once, for everything that takes ``method=``."""

import inspect
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Literal, TypeVar

from .._frame import Frame, maps_over_variables
from .._frame.cost import afford
from .cloud import CloudDepth
from .marginals import Marginal

F = TypeVar("F", bound=Callable[..., Any])

#: Every public depth, by name.
DEPTHS: dict[str, "Depth"] = {}
#: While it is set, a depth hands its call to this function and computes nothing.
observer: ContextVar[Callable[..., Any] | None] = ContextVar("observer", default=None)


@dataclass(frozen=True)
class Depth:
    """A depth's record. Its functions get those of the depth's own options that they name.

    Attributes
    ----------
    kind
        Whether ``dim`` runs along curves, or holds the coordinates of points.
    formulas
        Its pointwise rank formulas, if it is the least of their means along a curve.
    at_point
        Its form on bare clouds, if it has one. It can then be the ``marginal=`` of another.
    cost, remedy
        Given the frame too, the nanoseconds of one core for a problem, and what to do if that is
        too long. A depth with ``at_point`` has them there, and a linear one has none.
    gaps
        Whether it takes curves with gaps.
    joint
        Whether it treats components together, and does not average over them.
    highest
        Its greatest possible value.
    """

    function: Callable[..., Any]
    kind: Literal["curves", "clouds"] = "curves"
    formulas: Callable[..., list[Marginal] | None] | None = None
    at_point: Callable[..., CloudDepth] | None = None
    cost: Callable[..., float] | None = None
    remedy: str = "Score the curves against a smaller reference=, or use mbd."
    gaps: bool = True
    joint: bool = False
    highest: float | Callable[..., float] = 1.0

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Its keywords, with their default values."""
        parameters = inspect.signature(self.function).parameters.values()
        return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}

    def ask(self, question: Any, options: Mapping[str, Any], *first: Any) -> Any:
        """One of the fields above, for these options and otherwise the defaults."""
        if not callable(question):
            return question
        code = question.__code__
        names = code.co_varnames[len(first) : code.co_argcount]
        return question(*first, *(options.get(name, self.defaults[name]) for name in names))

    def frame(self, arguments: Mapping[str, Any], least: int = 2) -> Frame:
        """The frame of a call of this depth, from its ``locals()``, unless the call is refused."""
        if self.joint and arguments.get("component_weights") is not None:
            raise ValueError(
                f"{self.name} treats components jointly, so component_weights does not apply. To "
                "average over components, use a depth such as mbd."
            )
        frame = Frame.of(arguments, joint=self.joint, least=least)
        if self.cost:
            afford(self.name, frame, self.ask(self.cost, arguments, frame), self.remedy)
        return frame


def declare(**record: Any) -> Callable[[F], F]:
    """Publish a depth function, with the fields of its ``Depth``."""

    def publish(func: Any) -> Any:
        mapped = maps_over_variables(func)

        @wraps(mapped)
        def public(*args: Any, **kwargs: Any) -> Any:
            observe = observer.get()
            return observe(func.__name__, *args, **kwargs) if observe else mapped(*args, **kwargs)

        DEPTHS[func.__name__] = Depth(public, **record)
        return public

    return publish
