import dask
import pytest

from xdepth._engine import plans


@pytest.fixture
def tight(monkeypatch):
    """Limits so low that small arrays get the plans of large ones."""
    monkeypatch.setattr(plans, "SMALL", 64)
    with dask.config.set({"xdepth.memory": "16 kB"}):
        yield
