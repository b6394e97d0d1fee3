"""Write the API's table of contents from what the package exports."""

import inspect
from pathlib import Path
from types import ModuleType
from typing import Any

import xarray as xr

import xdepth

#: Each accessor method goes under the last heading whose prefix its module has.
HEADINGS = {
    "Depths of curves": ("depths",),
    "Depths of points": ("depths.clouds",),
    "Summaries": ("summaries",),
    "Outlier detectors": ("detect",),
    "Prediction": ("predict",),
    "Tests and charts": ("inference",),
    "Making curves": ("prepare",),
    "Densities and invariant coordinates": ("invariant",),
    "To scikit-fda": ("skfda",),
}
INTRODUCTION = """API
===

``da.depth.mbd(...)`` is also ``da.xdepth.mbd(...)`` and ``xdepth.mbd(da, ...)``, and likewise for
every method here; ``data`` is that first argument. Examples assume ``numpy as np``,
``pandas as pd``, ``xarray as xr`` and ``xdepth``. :doc:`/keywords` gives the rules for gaps and
ties that the entries share, and :doc:`/sources` the works that they cite. :doc:`/editors`
gives the accessor's classes.
"""


def public(owner: type | ModuleType) -> dict[str, Any]:
    members = inspect.getmembers(owner, lambda x: inspect.isfunction(x) or inspect.isclass(x))
    return {name: member for name, member in members if not name.startswith("_")}


def heading(func: Any) -> str:
    module = func.__module__.removeprefix("xdepth.")
    return [title for title, prefixes in HEADINGS.items() if module.startswith(prefixes)][-1]


def section(title: str, module: str, names: list[str]) -> str:
    template = "   :template: method.rst\n" if module == "xarray" else ""
    return (
        f"\n{title}\n{'-' * len(title)}\n\n.. currentmodule:: {module}\n\n.. autosummary::\n"
        f"   :toctree: api\n   :nosignatures:\n{template}\n" + "".join(f"   {n}\n" for n in names)
    )


def write(app: Any) -> None:
    methods = {n: f for n, f in public(xr.DataArray.depth).items() if n != "plot"}
    text = INTRODUCTION
    headings = {name: heading(func) for name, func in methods.items()}
    for title in HEADINGS:
        names = [f"DataArray.depth.{name}" for name in methods if headings[name] == title]
        text += section(title, "xarray", names)
    listed = {*methods, "from_fdata", "DepthAccessor", "PlotAccessor"}
    text += section("Classes and other functions", "xdepth", sorted({*xdepth.__all__} - listed))
    text += section("From scikit-fda", "xdepth", ["from_fdata", "skfda.Depth"])
    text += section("Plots", "xarray", [f"DataArray.depth.plot.{n}" for n in public(xdepth.plot)])
    for title, module in ("Classifiers", "classify"), ("Data sets", "datasets"):
        text += section(title, "xdepth", [f"{module}.{n}" for n in public(getattr(xdepth, module))])
    page = Path(app.srcdir, "generated/api.rst")
    page.parent.mkdir(exist_ok=True)
    page.write_text(text, encoding="utf-8")


def setup(app: Any) -> None:
    app.connect("config-inited", lambda app, config: write(app))
