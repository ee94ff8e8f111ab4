PYTHON ?= python3
BIN := .venv/bin

.PHONY: report example test test-slow test-long lint

report: .venv/run-ready
	$(BIN)/theorycheck verify --out reports/latest

example: .venv/run-ready
	$(BIN)/theorycheck verify --out reports/example
	$(BIN)/theorycheck report reports/example/report.json --format findings --out docs/attention/findings.md

test: .venv/dev-ready
	$(BIN)/pytest -q -n 2 -m "not slow"

test-slow: .venv/dev-ready
	$(BIN)/pytest -q -n 2 -m slow

test-long: .venv/dev-ready
	$(BIN)/pytest -q -n 2 --theorycheck-profile=long

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run-ready: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev-ready: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
