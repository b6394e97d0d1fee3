"""What to call an outlier."""

import numpy as np

from ._kernels import traits as tr

KINDS = (
    *("", "magnitude", "amplitude", "shape", "noise", "smooth"),
    *("spike", "step", "stuck", "dependence"),
)


def name_kinds(columns: np.ndarray, scores: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """Indices into ``KINDS``, from the columns, scores and signed departures (trait, curve).

    One fault moves several traits, so the first simple account that explains it is taken.
    """
    out, worst = scores > 1, scores.argmax(axis=0)
    sudden = out[tr.SPIKE] & ((columns[tr.SPIKE] > np.log(25)) | (worst == tr.SPIKE))
    noisy = out[tr.NOISE] & (apart[tr.NOISE] > 0)
    rough = noisy & ~(columns[tr.SWING] > columns[tr.NOISE])
    rough |= out[tr.JITTER] & ~noisy & ~(columns[tr.BEND] > columns[tr.JITTER])
    shifted = columns[tr.SHIFTED] > 0.5
    scaled = (columns[tr.SCALED] > 0.5) | (out.sum(axis=0) == 1)
    # Ordinary noise has a squared peak of about 2 log T times its mean square.
    brief = columns[tr.PEAKED] > 2.5 * np.log(columns[tr.POINTS])
    lasting = out[tr.SPREAD] & (columns[tr.PEAKED] < 1.5 * np.log(columns[tr.POINTS]))
    # Where the sample narrows, as cumulative curves do at their start, a shift has a tall peak.
    parallel = ~out[[tr.SWING, tr.NOISE, tr.SPIKE, tr.JITTER, tr.BEND]].any(axis=0)
    accounts = [
        ("stuck", out[tr.STUCK]),
        ("spike", sudden & (columns[tr.RETURNS] > 0.5) & ~lasting),
        ("step", sudden),
        ("magnitude", out[tr.MAGNITUDE] & (columns[tr.SHIFTED] > 0.8)),
        ("magnitude", out[tr.MAGNITUDE] & out[tr.PEAK] & brief & parallel),
        ("spike", out[tr.PEAK] & brief & ~rough),
        ("noise", rough & (columns[tr.PEAKED] < 0.3 * columns[tr.POINTS])),
        ("magnitude", (worst == tr.MAGNITUDE) | shifted & (out[tr.MAGNITUDE] | out[tr.PEAK])),
        ("amplitude", out[tr.AMPLITUDE] & scaled & (columns[tr.AMPLITUDE] > -1)),
        ("smooth", (worst == tr.NOISE) & ~noisy),
        ("spike", rough & (columns[tr.PEAKED] > 6)),
        ("noise", rough),
    ]
    codes = [KINDS.index(name) for name, _ in accounts]
    return np.select([fits for _, fits in accounts], codes, KINDS.index("shape"))
