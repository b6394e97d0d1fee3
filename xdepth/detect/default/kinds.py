"""What to call an outlier, where it is odd, and which of its values not to trust."""

from typing import NamedTuple

import numpy as np

from ._kernels import departures as col
from ._kernels import stretches
from .measures import RULES, RUNS
from .norm import Judged, Norm

KINDS = (
    *("", "magnitude", "amplitude", "shape", "noise", "smooth"),
    *("spike", "step", "stuck", "dependence"),
)
_CODE = {name: code for code, name in enumerate(KINDS)}
#: The most stretches of one curve that are masked.
_STRETCHES = 50


class Account(NamedTuple):
    """Per curve: the index into ``KINDS``, and the oddest stretch. Per value, if wanted: a mask."""

    kind: np.ndarray
    first: np.ndarray
    last: np.ndarray
    mask: np.ndarray | None


def account(norm: Norm, found: Judged, masked: bool) -> Account:
    """The account of curves (problem, row) that the norm has judged."""
    shape, odd = found.score.shape, np.flatnonzero(found.score > 1)
    z = found.z.reshape(-1, found.z.shape[2])
    ratios = np.nan_to_num(found.ratios).swapaxes(0, 1).reshape(len(RULES), -1)
    ratio = dict(zip(RULES, ratios, strict=True))
    # A jump is placed by the changes at its edges, and anything else by the values within it.
    sudden = np.max([ratio["jump"], ratio["kink"], ratio["lone"]], 0) >= np.minimum(
        ratios.max(axis=0), 1
    )
    memory = norm.memory.repeat(shape[1]) * sudden
    first, last, strength = _scan(z, memory)
    kind, mask = np.zeros(len(z), np.int8), np.zeros(z.shape, bool) if masked else None

    if odd.size:
        columns = found.columns.reshape(col.COLUMNS, -1)[:, odd]
        inside = within(first[odd], last[odd], z.shape[1])
        kind[odd] = _name(z[odd], inside, columns, ratios[:, odd])
    if (rough := np.flatnonzero(np.isin(kind, [_CODE["noise"], _CODE["smooth"]]))).size:
        changes = abs(np.diff(z[rough], prepend=np.nan))
        usual = np.sqrt(2 * (1 - norm.memory[rough // shape[1], None]))
        roots = np.sqrt(changes / usual) - 0.82  # The mean for a normal change.
        first[rough], last[rough], _ = _scan(roots, np.zeros(rough.size))
        first[rough] = (first[rough] - 1).clip(0)
    runs, in_runs = found.runs.reshape(-1, 3, 3), ratios[RUNS].max(axis=0)
    by_run = np.flatnonzero((in_runs > 0) & (in_runs >= np.minimum(ratios.max(axis=0), 1)))
    first[by_run], last[by_run] = runs[by_run, 1:, ratios[RUNS, by_run].argmax(axis=0)].T

    if mask is not None and odd.size:
        whole = np.isin(kind[odd], [_CODE["shape"], _CODE["amplitude"]])[:, None]
        if len(norm.lattice.shape) > 1:  # A map has no stretches.
            local = np.isin(kind[odd], [_CODE["spike"], _CODE["step"]])[:, None]
            size = np.nan_to_num(abs(z[odd]))
            mask[odd] = ~local | (size >= np.minimum(size.max(axis=1, keepdims=True) / 2, 5))
        else:
            mask[odd] = whole | within(first[odd], last[odd], z.shape[1])
            again = odd[np.isin(kind[odd], [_CODE["spike"], _CODE["step"]])]
            _mask_more(z, memory, again, (strength / 4).clip(25, 100), mask)
        mask[by_run] = False
        mask |= norm.in_odd_runs(found).reshape(z.shape)
        mask &= ~np.isnan(z) & (kind > 0)[:, None]
    per_curve = (each.reshape(shape) for each in (kind, first, last))
    return Account(*per_curve, None if mask is None else mask.reshape(found.z.shape))  # type: ignore[call-arg, arg-type]


def within(first: np.ndarray, last: np.ndarray, points: int) -> np.ndarray:
    """Which points lie in these stretches."""
    at = np.arange(points)
    return (first[..., None] <= at) & (at <= last[..., None])


def _scan(z: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, ...]:
    out = np.zeros((len(z), 3))
    stretches.scan(z, memory, out)
    return out[:, 0].astype(int), out[:, 1].astype(int), out[:, 2]


def _mask_more(
    z: np.ndarray, memory: np.ndarray, rows: np.ndarray, least: np.ndarray, mask: np.ndarray
) -> None:
    """Add further stretches of these rows to the mask, while they are as strong as ``least``."""
    for _ in range(_STRETCHES):
        first, last, strength = _scan(np.where(mask[rows], np.nan, z[rows]), memory[rows])
        strong = strength > least[rows]
        if not (rows := rows[strong]).size:
            break
        mask[rows] |= within(first[strong], last[strong], z.shape[1])


def _name(z: np.ndarray, inside: np.ndarray, columns: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """One fault moves several measures, so the first simple account that explains it is taken."""
    out = dict(zip(RULES, ratios > 1, strict=True))
    lead = np.array(list(RULES))[ratios.argmax(axis=0)]
    seen = ~np.isnan(z)
    z, inside = np.where(seen, z, 0), inside & seen
    points, length, squares = seen.sum(axis=1), inside.sum(axis=1), (z * z).sum(axis=1)
    # Of the departure that an ordinary curve would not have: what is in the stretch, and its mean.
    extra = np.maximum(squares - points, squares / 3)
    share, even = (
        (z * z * inside).sum(axis=1) / extra,
        (z * inside).sum(axis=1) ** 2 / length / extra,
    )
    shifted = columns[col.MEAN] ** 2 / columns[col.SQUARES]
    scaled = columns[col.SCALED] / columns[col.SQUARES]
    brief, sudden = length <= z.shape[1] ** 0.55, out["jump"] | out["kink"] | out["lone"]
    far = np.any([out[name] for name in ("distance", "high", "low", "peak", "brief", "lasting")], 0)
    rough = out["noise"] & (columns[col.NOISE] > columns[col.SWING])
    rough |= out["jitter"] & (columns[col.JITTER] > columns[col.BEND])
    # Where the sample narrows, as cumulative curves do at their start, a shift has a tall peak.
    parallel = (out["high"] | out["low"]) & ~np.any([out[k] for k in ("noise", "jump", "kink")], 0)
    accounts = [
        ("stuck", out["repeats"] | out["rests"]),
        ("smooth", out["aligned"]),
        ("spike", sudden & brief & ~parallel),
        ("step", sudden & ~parallel & (length < points) & (share > 0.5)),
        ("magnitude", (shifted > 0.8) & far | parallel & brief),
        ("spike", brief & (share > 0.6) & (columns[col.PEAK] > 4) & (~rough | (length > 1))),
        ("noise", rough),
        ("smooth", lead == "calm"),
        ("magnitude", (lead == "high") | (lead == "low")),
        ("amplitude", (scaled > 0.6) & (columns[col.SLOPE] > -1)),
        ("magnitude", (even > 0.75) & far),
        ("spike", sudden),
    ]
    codes = [_CODE[name] for name, _ in accounts]
    return np.select([fits for _, fits in accounts], codes, _CODE["shape"])
