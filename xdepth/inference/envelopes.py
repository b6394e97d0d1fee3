"""The global envelope test of a curve against an ensemble."""

import math
import warnings
from collections.abc import Hashable
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from .._engine import Output, is_lazy, is_part, sweep
from .._frame import Dims, Frame, needs_one_variable
from .._frame.cost import afford
from .._reference import storage
from .._reference.standing import tile_size
from .._scoring import aggregates
from . import _options
from ._kernels import rank_envelope

__all__ = ["envelope_test"]

_SIDES = {"two-sided": 0, "greater": 1, "less": -1}
#: Nanoseconds for a value of the curve and one of a member.
_PAIR = 1.2


@needs_one_variable
def envelope_test(
    data: xr.DataArray,
    dim: Dims,
    *,
    reference: xr.DataArray,
    level: float = 0.05,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    sample: Dims | None = None,
    component: Hashable | None = None,
) -> xr.Dataset:
    """Test whether a curve could be one more member of an ensemble, and see where it is not.

    The curve joins the n members, and all are ordered by extreme rank length: by their most
    extreme pointwise rank, then by the next. The p-value is the share of the n + 1 that are at
    least as extreme as the curve. It is exact if the curve is exchangeable with the members, and
    never below 1 / (n + 1): a test at 5% needs 19 members. Ties get mid-ranks and count against
    rejection. The curve meets each member on the points that both have, so gaps make the test
    cautious, not hasty. Both are taken at the coarser resolution. Several curves are each tested on
    their own, in one pass over the ensemble each.

    Parameters
    ----------
    data : DataArray
        The observed curve, or several. NaN is unobserved.
    {shared}
    reference : DataArray
        The ensemble. It must not contain the curve.
    level : float, default 0.05
        The level of the test and of the envelope, for the whole curve at once.
    alternative : {"two-sided", "greater", "less"}, default "two-sided"
        "greater" looks only for values that are too high. The lower edge is then -inf.

    Returns
    -------
    Dataset
        Per curve: ``pvalue``; ``reject``, whether it is at most ``level``; ``statistic``, the most
        extreme rank, 1 if the curve is somewhere beyond all members; the number of ``members``; and
        the ``attained_level`` that they allow: the largest multiple of 1 / (n + 1) up to ``level``.
        At 0 the test cannot reject. The attributes ``attained_level`` and ``least_pvalue`` are
        for the largest n; in a lazy result they count the members that are never observed too.
        Per value: ``lower`` and ``upper``, which span all but the most extreme share ``level`` of
        the n + 1, and ``outside``. Only a rejected curve is ever outside; without ties and gaps it
        always is somewhere.

    References
    ----------
    Myllymäki, Mrkvička, Grabarnik, Seijo and Hahn (2017).

    Examples
    --------
    >>> ensemble = xr.DataArray(np.random.default_rng(0).normal(size=(99, 5)), dims=("run", "t"))
    >>> observed = xr.DataArray([0, 0, 6, 6, 0], dims="t")
    >>> found = observed.depth.envelope_test("t", reference=ensemble)
    >>> float(found.pvalue), found.outside.values
    (0.01, array([False, False,  True,  True, False]))
    """
    _options.choice(alternative, "alternative", *_SIDES)
    level = _options.check_level(level)
    if reference is None:
        raise TypeError("envelope_test needs reference=, the ensemble to compare with.")
    frame = Frame.of(locals(), joint=True)
    n, extra = frame.curves, frame.data.array.shape[frame.axes.ndim :]
    width = frame.points * math.prod(extra)
    afford(
        f"Testing {n:,} curves against {frame.size:,} members, with a pass over them for each,",
        frame, _PAIR * n * frame.size * width,
        "Use fewer members, or rank the curves with control_chart.",
    )  # fmt: skip
    outputs = {
        "statistic": (Output("curve"), {"long_name": "most extreme pointwise rank"}),
        "pvalue": (Output("curve"), {"long_name": "p-value"}),
        "members": (Output("curve", dtype=np.int64), {"long_name": "number of members compared"}),
        "lower": (Output("value", extra), aggregates.in_units(frame, "lower edge of the envelope")),
        "upper": (Output("value", extra), aggregates.in_units(frame, "upper edge of the envelope")),
        "reject": (Output("curve", dtype=bool), {"long_name": "whether the p-value is <= level"}),
        "outside": (Output("value", extra, bool), {"long_name": "whether outside the envelope"}),
        "attained_level": (Output("curve"), {"long_name": "level that the members allow"}),
    }
    assert frame.reference is not None
    run, kinds = partial(_tests, _SIDES[alternative], level), [o for o, _ in outputs.values()]
    fields = [frame.data, frame.reference]
    tile = tile_size(frame, max((1 << 22) // (frame.size * width), 32))
    found = sweep(
        run, fields, kinds, frame.axes, whole="curve", name="envelope_test", tile_size=tile
    )
    variables = {
        name: frame.variable(field, attrs, frame.extra if output.extra else None)
        for (name, (output, attrs)), field in zip(outputs.items(), found, strict=True)
    }
    attrs = {"long_name": "global envelope test", "level": level, "alternative": alternative}
    members = found[2].array
    m = frame.size if is_lazy(members) else int(members.max()) or frame.size
    attrs |= {"attained_level": float(_attained(level, m)), "least_pvalue": 1 / (m + 1)}
    if not attrs["attained_level"] and (is_lazy(members) or not is_part(members)):
        warnings.warn(
            f"With {m} members no p-value is below 1/{m + 1}, so the test cannot reject at "
            f"level={level:g}. That takes {math.ceil(1 / level - 1 - 1e-9)} members; these allow "
            f"level={math.ceil(1e4 / (m + 1)) / 1e4:g}.",
            stacklevel=3,
        )
    return frame.dataset(variables, attrs)


def _attained(level: float, members: int | np.ndarray) -> np.ndarray:
    """The largest p-value that can occur and is at most ``level``, or 0."""
    return np.floor(level * (members + 1) + 1e-9) / (members + 1)


def _ranked(_: Any, ensembles: np.ndarray, kind: type) -> tuple[np.ndarray, ...]:
    """The ensembles (problem, member, point), their centred ranks, and their number observed."""
    flat = np.ascontiguousarray(ensembles).reshape(*ensembles.shape[:2], -1)
    return flat, *rank_envelope.centre(flat)


def _tests(side: int, level: float, curves: np.ndarray, ensembles: np.ndarray) -> list[np.ndarray]:
    shape = curves.shape
    curves, ensembles = (v.reshape(*v.shape[:3], -1) for v in (curves, ensembles))
    statistic, pvalue, members = np.zeros((3, *shape[:2]))
    lower, upper = np.empty((2, *curves.shape))
    outside, found = np.empty(curves.shape, bool), (statistic, pvalue, members, lower, upper)
    stored = storage.Stored(ensembles)
    for index, meant, new, (ensemble, ranks, m) in stored.paired(curves.copy(), _ranked):
        flat = new.reshape(*new.shape[:2], -1)
        parts = rank_envelope.judge(flat, ensemble, ranks, m, side, level)
        parts[3:] = [edge.reshape(new.shape) for edge in parts[3:]]
        parts.append((new < parts[3]) | (new > parts[4]))
        for whole, part in zip((*found, outside), parts, strict=True):
            if not meant.all():
                part[~meant] = whole[index][~meant]
            whole[index] = part
    # A value that is inside once rounded is drawn inside.
    np.copyto(lower, curves, where=~outside & (curves < lower))
    np.copyto(upper, curves, where=~outside & (curves > upper))
    lower, upper, outside = (each.reshape(shape) for each in (lower, upper, outside))
    attained = np.where(members > 0, _attained(level, members), np.nan)
    return [statistic, pvalue, members, lower, upper, pvalue <= level, outside, attained]
