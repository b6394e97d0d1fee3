"""Run the manual's code, and save the pictures that stand right below a block of it.

python scripts/pictures.py [page.md ...]
"""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```\n*(?:!\[[^]]*]\(([^)]*)\))?", re.DOTALL | re.MULTILINE)


def blocks(page: Path) -> list[tuple[str, str]]:
    """Each block of Python, with the picture below it or ""."""
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def pages() -> list[Path]:
    found = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    built = {"_build", "generated"}
    return [page for page in found if not built & set(page.parts) and blocks(page)]


def run(page: Path) -> Iterator[tuple[Path, Figure]]:
    """Run a page's blocks in order. Yield each picture's file, and its block's last figure."""
    names = {"__name__": "__main__"}
    for code, picture in blocks(page):
        earlier = set(plt.get_fignums())
        exec(compile(code, page.name, "exec"), names)
        if picture:
            if not (drawn := set(plt.get_fignums()) - earlier):
                raise ValueError(f"The code above {picture} in {page.name} draws nothing.")
            yield page.parent / picture, plt.figure(max(drawn))


if __name__ == "__main__":
    plt.switch_backend("Agg")
    for page in map(Path, sys.argv[1:]) if sys.argv[1:] else pages():
        if any(picture for _, picture in blocks(page)):
            with redirect_stdout(io.StringIO()):
                for path, figure in run(page):
                    figure.savefig(path, dpi=85, bbox_inches="tight")
            plt.close("all")
