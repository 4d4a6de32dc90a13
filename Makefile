PYTHON ?= python3
BIN := .venv/bin

.PHONY: verify test lint

verify: .venv/installed
	$(BIN)/ruleproof verify

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
