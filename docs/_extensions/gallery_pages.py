"""Run each example, and write a page with its figures, its output and its source."""

import ast
import os
import subprocess
import sys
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
    title = (ast.get_docstring(ast.parse(source)) or "").split("\n\n")[0].replace("\n", " ")
    command = " ".join(["python", f"examples/{script.name}", *arguments])
    pictures = [f"![{png.stem}]({script.stem}/{png.name})" for png in sorted(figures.glob("*.png"))]
    lines = "\n".join(line for line in output.splitlines() if not line.startswith("[")).strip("\n")
    parts = [f"# {script.name}", title, *pictures]
    parts += [f"```text\n$ {command}\n{lines}\n```", f"````py\n{source}````"]
    return "\n\n".join(parts) + "\n"


def write(app: Any) -> None:
    folder = Path(app.srcdir, "generated/gallery")
    scripts = sorted(EXAMPLES.glob("*.py"))
    for script in scripts:
        target = folder / f"{script.stem}.md"
        if not target.exists() or target.stat().st_mtime < script.stat().st_mtime:
            target.write_text(page(script, folder), encoding="utf-8")
    cards = [
        f"[![{png.stem}]({script.stem}/{png.name})]({script.stem}.md)"
        for script in scripts
        for png in sorted((folder / script.stem).glob("*.png"))[:1]
    ]
    contents = "```{toctree}\n:maxdepth: 1\n\n" + "\n".join(s.stem for s in scripts) + "\n```"
    text = ["# Gallery", "The programs in `examples/`, run on built-in data.", contents, *cards]
    (folder / "index.md").write_text("\n\n".join(text) + "\n", encoding="utf-8")


def setup(app: Any) -> None:
    app.connect("config-inited", lambda app, config: write(app))
