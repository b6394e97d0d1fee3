"""Print every speed table: ``python -m benchmarks [subject ...]``."""

import subprocess
import sys

SUBJECTS = [
    "core", "chunked", "prepare", "detect", "outliers", "curves", "clouds", "joint", "classify",
    "invariant", "width", "plots", "reference", "bulletins", "ensembles",
]  # fmt: skip

if __name__ == "__main__":
    for subject in sys.argv[1:] or SUBJECTS:
        print(f"\n## {subject}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{subject}"], check=True)
