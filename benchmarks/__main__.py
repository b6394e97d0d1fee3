"""Measure, and write the tables into the manual: ``python -m benchmarks [subject ...]``."""

import subprocess
import sys

from benchmarks import tables

SUBJECTS = [
    "core", "chunked",
    "archives", "larger", "prepare", "detect", "outliers", "curves", "clouds", "joint", "classify",
    "invariant", "plots", "reference", "bulletins", "ensembles",
    "representatives", "networks", "bands", "gaps",
    "studies", "invariant accuracy", "level_and_power", "flagged",
    "labelled", "outlier_accuracy",
    "width methods", "width growth", "width problems peers estimators", "clouds large",
    "curves gaps", "classify accuracy", "classify peer1", "classify peer2",
]  # fmt: skip

if __name__ == "__main__":
    for subject in sys.argv[1:] or SUBJECTS:
        print(f"\n## {subject}", flush=True)
        module, *arguments = subject.split()
        command = [sys.executable, "-m", f"benchmarks.{module}", *arguments]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        print(printed)
        for header in tables.write(module, printed):
            print(f"No page has the table {header}")
