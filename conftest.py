"""The names that every docstring's examples may use."""

from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xdepth

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace: dict[str, Any]) -> None:
    doctest_namespace.update(np=np, pd=pd, xr=xr, xdepth=xdepth)
