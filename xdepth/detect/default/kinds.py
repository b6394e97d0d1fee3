"""What to call an outlier, where it is odd, and which of its values not to trust."""

from typing import NamedTuple

import numpy as np

from ._kernels import departures as col
from ._kernels import stretches
from .measures import RULES, RUNS
from .norm import Judged, Norm

KINDS = (
    *("", "magnitude", "amplitude", "shape", "noise", "smooth"),
    *("spike", "step", "stuck", "dependence", "copied", "mistimed"),
)
#: The most stretches of one curve that are masked.
_STRETCHES = 50
#: A stretch is brief up to this power of the points: 5 of 24, or 25 of 365.
_BRIEF = 0.55


class Account(NamedTuple):
    """Per curve: the index into ``KINDS``, and the oddest stretch. Per value, if wanted: a mask."""

    kind: np.ndarray
    first: np.ndarray
    last: np.ndarray
    mask: np.ndarray | None = None


def account(norm: Norm, found: Judged, masked: bool) -> Account:
    """The account of curves (problem, row) that the norm has judged."""
    shape, z = found.score.shape, found.z.reshape(-1, found.z.shape[2])
    columns, memory = found.columns.reshape(col.COLUMNS, -1), norm.memory.repeat(shape[1])
    ratios = np.fmax(found.ratios, 0).swapaxes(0, 1).reshape(len(RULES), -1)
    ratio, worst = dict(zip(RULES, ratios, strict=True)), ratios.max(axis=0)
    # Where the sample narrows, as cumulative curves do at their start, a shift has a tall peak.
    lone = ratio["lone"] * (columns[col.MEAN] ** 2 < columns[col.SQUARES] / 2)
    sudden = np.max([ratio["jump"], ratio["kink"], lone], axis=0) >= worst.clip(1e-9, 1)
    by_run = ratios[RUNS].max(axis=0) >= worst.clip(1e-9, 1)
    # A jump is placed by the changes at its edges, and anything else by the values within it.
    first, last, strength = _scan(z, memory * sudden)

    kind, odd = np.zeros(len(z), np.int8), np.flatnonzero(found.score > 1)
    if odd.size:
        inside = within(first[odd], last[odd], z.shape[1])
        kind[odd] = _name(z[odd], inside, columns[:, odd], ratios[:, odd], sudden[odd])
    # A curve that is too calm because it is mostly one value is stuck.
    calm = np.flatnonzero(_is(kind, "smooth"))
    codes = found.codes.reshape(z.shape)[calm]
    flat = 2 * (codes <= stretches.RESTS).sum(axis=1) > (codes != stretches.UNSEEN).sum(axis=1)
    kind[calm[flat]] = KINDS.index("stuck")
    if (rough := np.flatnonzero(_is(kind, "noise", "smooth"))).size:
        first[rough], last[rough] = _roughest(z[rough], memory[rough])
    runs = found.runs.reshape(-1, 3, 3)[by_run, 1:, ratios[RUNS, by_run].argmax(axis=0)]
    first[by_run], last[by_run] = runs.T
    per_curve = [each.reshape(shape) for each in (kind, first, last)]
    if not masked:
        return Account(*per_curve)

    mask, local = np.zeros(z.shape, bool), _is(kind, "spike", "step")
    if len(norm.lattice.shape) > 1:  # A map has no stretches.
        size = np.nan_to_num(abs(z[odd]))
        mask[odd] = ~local[odd, None] | (size >= (size.max(axis=1, keepdims=True) / 2).clip(0, 5))
    else:
        spread = strength[odd] < 0.6 * np.nansum(z[odd] ** 2, axis=1)
        whole = _is(kind[odd], "amplitude") | _is(kind[odd], "shape") & spread
        mask[odd] = whole[:, None] | within(first[odd], last[odd], z.shape[1])
        _mask_more(z, memory, np.flatnonzero(local & sudden), (strength / 4).clip(25, 100), mask)
    # Just beyond a fence, only extreme values are masked. A small sample's fences are far already.
    clear = 1 + ((norm.usual.curves[odd // shape[1], 0, 0] - 50) / 500).clip(0, 0.2)
    doubtful = odd[(worst[odd] < clear) & ~local[odd]]
    mask[doubtful] &= abs(z[doubtful]) > 4
    mask[by_run] = False
    mask |= norm.in_odd_runs(found).reshape(z.shape)
    mask &= ~np.isnan(z) & (kind > 0)[:, None]
    return Account(*per_curve)._replace(mask=mask.reshape(found.z.shape))


def _is(kind: np.ndarray, *names: str) -> np.ndarray:
    return np.array([each in names for each in KINDS])[kind]


def _roughest(z: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stretch whose changes are too large or too small: all of a curve, if it is most of it."""
    changes = abs(np.diff(z, prepend=np.nan)) / np.sqrt(2 * (1 - memory[:, None]))
    first, last, _ = _scan(np.sqrt(changes) - 0.82, np.zeros(len(z)))  # 0 for normal changes.
    seen, most = z == z, 2 * (last - first) > z.shape[1]
    ends = seen.argmax(axis=1), z.shape[1] - 1 - seen[:, ::-1].argmax(axis=1)
    return np.where(most, ends[0], (first - 1).clip(ends[0])), np.where(most, ends[1], last)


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
    longest = np.maximum(2 * mask.sum(axis=1), z.shape[1] ** _BRIEF)
    for _ in range(_STRETCHES):
        first, last, strength = _scan(np.where(mask[rows], np.nan, z[rows]), memory[rows])
        strong = (strength > least[rows]) & (last - first <= longest[rows])
        if not (rows := rows[strong]).size:
            break
        mask[rows] |= within(first[strong], last[strong], z.shape[1])


def _name(
    z: np.ndarray, inside: np.ndarray, columns: np.ndarray, ratios: np.ndarray, sudden: np.ndarray
) -> np.ndarray:
    """One fault moves several measures, so the first simple account that explains it is taken."""
    out = dict(zip(RULES, ratios > 1, strict=True))
    lead = np.array(list(RULES))[ratios.argmax(axis=0)]
    seen = ~np.isnan(z)
    z, inside = np.where(seen, z, 0), inside & seen
    points, length, squares = seen.sum(axis=1), inside.sum(axis=1), (z * z).sum(axis=1)
    # Of the departure that an ordinary curve would not have: what is in the stretch, and its mean.
    extra = np.maximum(squares - points, squares / 3)
    share = (z * z * inside).sum(axis=1) / extra
    even = (z * inside).sum(axis=1) ** 2 / length / extra
    shifted = columns[col.MEAN] ** 2 / columns[col.SQUARES]
    scaled = columns[col.SCALED] / columns[col.SQUARES]
    returns = (seen & ~inside & (inside.cumsum(axis=1) > 0)).any(axis=1)
    brief = (length <= z.shape[1] ** _BRIEF) & (returns | (length <= 2))
    far = np.any([out[k] for k in ("distance", "high", "low", "peak", "brief", "lasting")], axis=0)
    rough = out["noise"] & (columns[col.NOISE] > columns[col.SWING])
    rough |= out["jitter"] & (columns[col.JITTER] > columns[col.BEND])
    moved = np.any([out[k] for k in ("noise", "swing", "jitter", "bend")], axis=0)
    accounts = [
        ("stuck", out["repeats"] | out["rests"]),
        ("smooth", out["aligned"]),
        ("spike", sudden & brief),
        ("step", sudden & (length < points) & (share > 0.5)),
        ("magnitude", (shifted > 0.8) & far),
        ("spike", brief & (share > 0.6) & (columns[col.PEAK] > 4) & (~rough | (length > 1))),
        ("noise", rough),
        ("smooth", out["calm"] & (~far | (lead == "calm"))),
        ("magnitude", np.isin(lead, ["high", "low"]) | (shifted > 0.5) & far & ~moved),
        ("amplitude", (scaled > 0.6) & (columns[col.SLOPE] > -1)),
        ("magnitude", (even > 0.75) & (out["brief"] | out["lasting"]) | (even > 1.2) & far),
        ("spike", sudden | brief & np.isin(lead, ["peak", "brief", "lone"])),
    ]
    codes = [KINDS.index(name) for name, _ in accounts]
    return np.select([fits for _, fits in accounts], codes, KINDS.index("shape"))
