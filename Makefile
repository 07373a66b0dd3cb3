PYTHON ?= python3
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
OLDEST := .venv/oldest/$(SCRIPTS)
QUICK := pytest -m "not slow" --ignore tests/browser

.PHONY: run test quick oldest lint

run: .venv/.runtime
	$(BIN)/streamlit run app.py

test: .venv/.dev
	$(BIN)/pytest

quick: .venv/.dev
	$(BIN)/$(QUICK) -n auto

# Each lower bound as an exact version. Compiled kernels are kept apart from the newest numba's.
oldest: .venv/.dev
	$(PYTHON) -m venv .venv/oldest
	sed 's/>=/==/' requirements.txt > .venv/oldest/pins.txt
	$(BIN)/pip --python $(OLDEST)/python install --quiet -r .venv/oldest/pins.txt --group test
	NUMBA_CACHE_DIR=.venv/oldest/numba $(OLDEST)/$(QUICK) -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deno lint
	$(BIN)/deno fmt --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.runtime: requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mobviz needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/pip install --editable .
	@touch $@

.venv/.dev: .venv/.runtime pyproject.toml
	$(BIN)/pip install --quiet --group dev
	@touch $@
