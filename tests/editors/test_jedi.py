"""An editor, which only reads the files, shows what a running interpreter would."""

import inspect
from operator import attrgetter
from pathlib import Path

import jedi
import pytest

import xdepth

START = "import xarray as xr, xdepth\nda, ds = xr.DataArray(), xr.Dataset()\n"


def script(text):
    project = jedi.Project(Path(xdepth.__file__).parents[1])
    return jedi.Script(START + text, project=project, environment=jedi.InterpreterEnvironment())


@pytest.mark.parametrize(
    "name",
    [
        "mbd",
        "halfspace",
        "fold",
        "Reference",
        "plot.rainbow",
        "plot.scree",
        "classify.DDClassifier",
        "skfda.Depth",
        "skfda.to_fdatagrid",
        "datasets.station_network",
    ],
)
def test_signature_and_help(name):
    live = attrgetter(name)(xdepth)
    signatures = script(f"xdepth.{name}(").get_signatures()
    assert len(signatures) == 1 + (name == "fold")  # It has a second one for pandas.
    for signature in signatures:
        assert [p.name for p in signature.params] == list(inspect.signature(live).parameters)
    (hover,) = script(f"xdepth.{name}").help()
    for shown in *signatures, hover:
        assert shown.docstring(raw=True).strip() == inspect.getdoc(live).strip()


@pytest.mark.parametrize("name", ["mbd", "plot.rainbow"])
def test_accessor(name):
    live = attrgetter(name)(xdepth)
    (signature,) = script(f"xdepth.DepthAccessor(da).{name}(").get_signatures()
    assert [p.name for p in signature.params] == list(inspect.signature(live).parameters)[1:]
    assert live.__doc__.splitlines()[0] in signature.docstring()


@pytest.mark.parametrize("data, kind", [("da", "DataArray"), ("ds", "Dataset")])
def test_result(data, kind):
    found = script(f"depth = xdepth.mbd({data}, 't')\ndepth").infer()
    assert [value.name for value in found] == [kind]
