# Each target makes or updates .venv first. PYTHON picks the interpreter, 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test oldest lint stubs docs pictures bench

# make demo [DATA=file.nc or store.zarr] [VAR=variable]
demo: .venv/io .venv/plot
	@$(BIN)/python examples/demo.py $(if $(DATA),"$(DATA)") $(if $(VAR),"$(VAR)")

test: .venv/dev
	$(BIN)/python -m pytest -q -n auto

# The tests again, in a new environment with the lowest versions that pyproject.toml allows.
oldest: | $(BIN)/python
	$(BIN)/python -m pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install -q --python .venv/oldest --resolution lowest-direct -e ".[test]"
	.venv/oldest/bin/python -m pytest -q -n auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/python scripts/stubs.py --check
	$(BIN)/mypy

# What editors and type checkers read. Run it after changing a public signature or docstring.
stubs: .venv/dev
	$(BIN)/python scripts/stubs.py

docs: .venv/docs
	$(BIN)/sphinx-build -q -W --keep-going docs docs/_build

# The pictures in docs/pictures, from the code that stands above each.
pictures: .venv/dev
	$(BIN)/python scripts/pictures.py

# make bench [ONLY="core clouds"]
bench: .venv/bench
	$(BIN)/python -m pip install -q --no-deps tsam pyomo highspy  # Its own pins hold pandas back.
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/io .venv/plot .venv/dev .venv/docs .venv/bench: .venv/%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	@touch $@
