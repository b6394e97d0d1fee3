"""Run each example, and write a page with its figures, its output and its source."""

import ast
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).parents[2] / "examples"
#: Shorter runs of the examples that simulate for minutes.
ARGUMENTS = {
    "cluster": ["--stations", "400"],
    "density_comparison": ["--runs", "2"],
    "poifd_tables": ["--samples", "10"],
    "vencalek_tables": ["--repeats", "2", "--points", "500", "--tables", "3.7"],
}


def summary(script: Path) -> str:
    text = ast.get_docstring(ast.parse(script.read_text(encoding="utf-8"))) or ""
    return text.split("\n\n")[0].replace("\n", " ")


def card(script: Path, folder: Path) -> str:
    """An example's entry in the index: what it does, and its first picture."""
    target, first = f"{script.stem}.md", sorted((folder / script.stem).glob("*.png"))[:1]
    pictures = [f"[![{png.stem}]({script.stem}/{png.name})]({target})" for png in first]
    return "\n\n".join([f"**[{script.name}]({target})**: {summary(script)}", *pictures])


def page(script: Path, folder: Path) -> str:
    source = script.read_text(encoding="utf-8")
    arguments = ARGUMENTS.get(script.stem, [])
    figures = folder / script.stem
    figures.mkdir(parents=True, exist_ok=True)
    saving = ["--out", str(figures)] if "savefig" in source else []
    output = subprocess.run(
        [sys.executable, script, *arguments, *saving],
        env=os.environ | {"MPLBACKEND": "Agg"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.replace(f"{figures}{os.sep}", "")
    command = " ".join(["python", f"examples/{script.name}", *arguments])
    pictures = [f"![{png.stem}]({script.stem}/{png.name})" for png in sorted(figures.glob("*.png"))]
    lines = "\n".join(line for line in output.splitlines() if not line.startswith("[")).strip("\n")
    parts = [f"# {script.name}", summary(script), *pictures]
    parts += [f"```text\n$ {command}\n{lines}\n```", f"````py\n{source}````"]
    return "\n\n".join(parts) + "\n"


def write(app: Any) -> None:
    folder = Path(app.srcdir, "generated/gallery")
    scripts = sorted(EXAMPLES.glob("*.py"))

    def refresh(script: Path) -> None:
        target = folder / f"{script.stem}.md"
        if not target.exists() or target.stat().st_mtime < script.stat().st_mtime:
            target.write_text(page(script, folder), encoding="utf-8")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(refresh, scripts))
    cards = [card(script, folder) for script in scripts]
    contents = "```{toctree}\n:hidden:\n\n" + "\n".join(s.stem for s in scripts) + "\n```"
    text = ["# Gallery", "The programs in `examples/`, run on built-in data.", contents, *cards]
    (folder / "index.md").write_text("\n\n".join(text) + "\n", encoding="utf-8")


def setup(app: Any) -> None:
    app.connect("config-inited", lambda app, config: write(app))
