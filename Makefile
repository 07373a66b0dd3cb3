PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/.runtime
	$(BIN)/streamlit run app.py

test: .venv/.dev
	$(BIN)/pytest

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
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --editable .
	@touch $@

.venv/.dev: .venv/.runtime pyproject.toml
	$(BIN)/pip install --quiet --group dev
	@touch $@
