"""``marginal=``: a point-cloud depth as a function of bare arrays."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from ... import depths
from ._driver import CloudDepth

F = TypeVar("F", bound=Callable[..., Any])


def marginal_from(build: Callable[..., CloudDepth]) -> Callable[[F], F]:
    """Let a public depth serve as a marginal.

    ``build`` gets those of the depth's keywords that it names, with the depth's own defaults.
    """

    def mark(func: F) -> F:
        func._build_marginal = build  # type: ignore[attr-defined]
        return func

    return mark


def cloud_marginal(marginal: str | Callable[..., Any]) -> CloudDepth:
    """The bare form of a point-cloud depth: its name, itself, or a ``functools.partial`` of it."""
    if isinstance(marginal, CloudDepth):
        return marginal
    known = {name: f for name, f in vars(depths).items() if hasattr(f, "_build_marginal")}
    func: Any = known.get(marginal) if isinstance(marginal, str) else marginal
    options: dict[str, Any] = {}
    while isinstance(func, partial) and not func.args:
        func, options = func.func, func.keywords | options
    if not hasattr(func, "_build_marginal"):
        raise ValueError(
            f"marginal={marginal!r} is not a point-cloud depth. Choose from {sorted(known)}: the "
            "name, the function, or a functools.partial of it with keyword options."
        )
    names = list(inspect.signature(func._build_marginal).parameters)
    unknown = sorted(set(options) - set(names))
    if unknown:
        raise TypeError(f"As a marginal, {func.__name__} takes the options {names}, not {unknown}.")
    defaults = inspect.signature(func).parameters
    return func._build_marginal(**{n: options.get(n, defaults[n].default) for n in names})
