"""The guarantees of ``tolerance=``."""

import dask
import numpy as np
import pytest

from tests.engine.test_plans import counted_source, tasks
from tests.support import close, curves
from xdepth._engine import plans
from xdepth._kernels.ranks import sketch

ROWS = 40_000


@pytest.fixture(autouse=True)
def unjoined(monkeypatch):
    monkeypatch.setattr(plans, "SMALL", 64)


def columns(rng):
    noise = rng.normal(size=ROWS)
    return {
        "noise": noise,
        "sorted": np.sort(noise),
        "an atom": np.maximum(noise, 0),
        "many atoms": np.where(rng.random(ROWS) < 0.5, noise.round(2), noise),
        "mostly unobserved": np.where(np.arange(ROWS) < 0.8 * ROWS, np.nan, noise),
        "infinite": np.where(abs(noise) > 2, noise * np.inf, noise),
        "integers": 2**62 + rng.integers(0, 10**6, ROWS),
    }


@pytest.mark.parametrize("kind", columns(np.random.default_rng(0)))
@pytest.mark.parametrize("rows", [550, 9000])
def test_bound_holds_at_every_value(kind, rows):
    """With one grid point, no averaging hides an error."""
    da = curves(columns(np.random.default_rng(rows))[kind][:, None])
    for name, options in ("mbd", {}), ("mbd", {"order": 3}), ("integrated", {}):
        lazy = getattr(da.chunk(curve=rows).depth, name)("t", tolerance=4e-3, **options)
        assert "summarise" in tasks(lazy)
        close(lazy, getattr(da.depth, name)("t", **options), 4e-3)


def test_extremes_and_few_distinct_values_are_exact():
    rng = np.random.default_rng(1)
    da = curves(rng.standard_cauchy((ROWS, 1)))
    exact, rough = da.depth.mbd("t"), da.chunk(curve=3000).depth.mbd("t", tolerance=0.05).compute()
    order = da.values[:, 0].argsort()
    ends = np.r_[order[: sketch.ENDS], order[-sketch.ENDS :]]
    close(rough[ends], exact[ends], 0)
    assert abs(rough - exact).max() > 1e-3

    rounded = curves(rng.integers(0, sketch.EXACT, (ROWS, 2)) / 10)
    close(rounded.chunk(curve=9000).depth.mbd("t", tolerance=0.05), rounded.depth.mbd("t"))


def test_with_a_reference_and_several_sample_dimensions():
    rng = np.random.default_rng(2)
    reference = curves(rng.normal(size=(ROWS, 3)))
    da = curves(2 * rng.normal(size=(50, 3)))
    split = reference.coarsen(curve=200).construct(curve=("site", "year")).chunk(site=40, year=50)
    close(
        da.depth.mbd("t", reference=split, tolerance=0.01),
        da.depth.mbd("t", reference=reference),
        0.01,
    )


def test_the_source_is_read_once():
    da, reads = counted_source(np.random.default_rng(3).normal(size=(ROWS, 2)), (4000, -1))
    da.depth.mbd("t", tolerance=0.01).compute()
    assert len(reads) == 10


@pytest.mark.parametrize("chunks", [(4000, -1), (9000, 2)])
@pytest.mark.parametrize("budget", ["1.5 MB", "3 MB"])
def test_bound_holds_through_the_store(chunks, budget):
    """The columns' summaries differ in length, and meet in one block."""
    values = np.stack([*columns(np.random.default_rng(4)).values()][:6], axis=1)
    da, reads = counted_source(values, chunks)
    with dask.config.set({"xdepth.memory": budget}):
        lazy = da.depth.mbd("t", tolerance=4e-3)
    assert tasks(lazy)["summarise"] and tasks(lazy)["stored"] == 1
    close(lazy, curves(values).depth.mbd("t"), 4e-3)
    assert len(reads) == da.data.npartitions
