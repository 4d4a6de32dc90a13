PYTHON ?= python3
BIN := .venv/bin
unexport PYTHONDONTWRITEBYTECODE

.PHONY: verify quick test lint upstream

verify: .venv/installed
	$(BIN)/ruleproof verify

quick: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile -m "not slow"

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadfile

# make upstream CHECKOUTS="path/to/tvm path/to/Halide"
upstream: .venv/installed
	$(BIN)/python -m benchmarks.upstream $(CHECKOUTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# mypy names a package after its folder, so a link gives verifier/ its installed name.
	mkdir -p .venv/typed && ln -sfn ../../verifier .venv/typed/ruleproof
	MYPYPATH=.venv/typed $(BIN)/mypy -p ruleproof -p benchmarks -m cli -m examples.compiler -m examples.proved_compiler
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
