"""A few functions on larger data: ``python -m benchmarks.larger --help``.

The data is ten times the archive, a fleet of meters, and one pooled sample.
"""

from benchmarks.archives import arguments, table

DETECTORS = ["boxplot", "outliergram", "magnitude_shape", "tvd_outliers", "muod", "outliers"]
SUMMARIES = ["deepest", "central_region", "trimmed_mean", "depth_rank"]
#: The scale of each kind of data, and what runs on it.
RUNS = {
    "archive": (10, ["mbd", "boxplot", "outliers"]),
    "fleet": (1, ["mbd", "deepest", "depth_rank", "boxplot", "outliers", "fill"]),
    "pooled": (1, [*SUMMARIES, *DETECTORS]),
}

if __name__ == "__main__":
    parser = arguments(__doc__, 8)
    parser.add_argument("kind", nargs="*", help=f"any of {list(RUNS)}; by default all")
    args = parser.parse_args()
    for kind in args.kind or RUNS:
        scale, cases = RUNS[kind]
        table(kind, scale * args.scale, cases, args)
