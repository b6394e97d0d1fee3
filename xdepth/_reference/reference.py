"""A baseline that is fitted once, to score many curves."""

from typing import Any

import xarray as xr

from .._frame import Frame
from .._frame.finish import finished
from .._frame.fitted import Fitted
from .._scoring.method import Method, resolve
from .held_out import held_out


class Reference(Fitted):
    """A baseline that keeps what is prepared from it, so that later calls only score.

    It is accepted wherever ``reference=`` is, and gives the same results as the array. It holds a
    copy of the baseline in memory, and can be pickled for a cluster. It is not a stored format:
    save the baseline itself.

    Parameters
    ----------
    baseline : DataArray
        The curves to compare with. Chunked data is computed.
    dim, sample, component
        As for a depth. A call that leaves out ``sample`` or ``component`` takes these.

    Attributes
    ----------
    array : DataArray
        The baseline, read-only.

    Examples
    --------
    >>> baseline = xr.DataArray([[0], [1], [2], [3], [4]], dims=("year", "t"))
    >>> normal = xdepth.Reference(baseline, "t")
    >>> normal
    <xdepth.Reference of 5 curves (year: 5, t: 1), dim=('t',)>
    >>> normal.depth(xr.DataArray([[2.5], [9]], dims=("year", "t"))).values
    array([0.6, 0. ])
    >>> normal.held_out().values.round(2)
    array([0.  , 0.5 , 0.67, 0.5 , 0.  ])
    """

    def depth(self, data: xr.DataArray, method: Method = "mbd", **options: Any) -> xr.DataArray:
        """The depths of new curves. ``options`` go to the method."""
        bound = resolve(method).using(**options)
        roles = {"sample": self.sample, "component": self.component}
        dim = self.dim[0] if len(self.dim) == 1 else self.dim
        return bound(data, dim, reference=self.array, **roles)

    def held_out(
        self, method: Method = "mbd", *, folds: int | None = 32, **options: Any
    ) -> xr.DataArray:
        """The depth of each of its own curves among the others, as if it were new.

        That is exact for the integrated family and the plain halfspace depth. With any other
        depth, more than ``folds`` curves are held out in that many parts; None holds out each
        curve alone. ``options`` go to the method.
        """
        frame = self._frame(least=3)
        bound = resolve(method, frame).using(**options)
        attrs = {"long_name": "depth among the other curves", "method": bound.name}
        depths = held_out(frame, bound, folds)
        result = frame.label(depths, "held_out", attrs | frame.describe(), without=self.component)
        return finished(result, self.array)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {size}" for name, size in self.array.sizes.items())
        roles = {"dim": self.dim, "sample": self.sample, "component": self.component}
        named = ", ".join(f"{role}={dims!r}" for role, dims in roles.items() if dims is not None)
        name = "" if self.array.name is None else f" {self.array.name!r}"
        return f"<xdepth.Reference{name} of {self._frame().size:,} curves ({sizes}), {named}>"

    def _frame(self, least: int = 1) -> Frame:
        roles: Any = {"sample": self.sample, "component": self.component}
        return Frame(self.array, self.dim, **roles, least=least)
