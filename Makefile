PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest
LOWEST_TESTS ?= tests/io tests/cli/options/test_reading.py tests/core/jit/test_numba_internals.py
SKIP_REPORT := .venv/skip-report.txt
KERNEL_MODULES = $(shell grep -rl --include='*.py' '^from tilework.core.jit import' src | paste -sd, -)
MIN_KERNEL_COVERAGE := 90
# It runs both modes itself, so it is left to test-interpreted.
MODE_COMPARISON := tests/core/jit/test_interpreter.py::test_interpreted_results_equal_compiled_results
# Most modules of the dependencies are never imported, so compiling them all would waste a minute.
INSTALL := -m pip install --quiet --no-compile

.PHONY: demo docs check test test-examples test-properties test-interpreted test-lowest lint lint-python wheel-check ci

demo: .venv/.has-run
	$(BIN)/tilework discover examples/staff_access.csv --row user --item permission --report report.html

docs: .venv/.has-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site --doctree-dir build/doctrees . build/site

check: lint-python .venv/.has-test
	$(BIN)/pytest -q -m 'not slow' --numprocesses auto --maxprocesses 4 --dist worksteal

test: .venv/.has-test
	$(MAKE) --no-print-directory --jobs 2 test-examples test-properties

test-examples:
	$(BIN)/pytest -q -m 'not property' --deselect $(MODE_COMPARISON) --skip-report=$(SKIP_REPORT)

# Kernels don't check bounds, so the property tests run with Numba's checks on.
test-properties:
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.venv/bounds-checked $(BIN)/pytest -q -m property

# Coverage cannot trace compiled code, so the kernels run as plain Python.
test-interpreted: export COVERAGE_FILE := .venv/kernel-coverage
test-interpreted: .venv/.has-test
	NUMBA_DISABLE_JIT=1 $(BIN)/coverage run --source=src -m pytest -q -m interpreted
	@$(BIN)/coverage report --include=$(KERNEL_MODULES) --fail-under=$(MIN_KERNEL_COVERAGE)

# With its own cache directory, since two versions of Numba would overwrite each other's files.
test-lowest: $(LOWEST)/.has-test
	NUMBA_CACHE_DIR="$(CURDIR)/$(LOWEST)/compiled" $(LOWEST)/bin/pytest -q $(LOWEST_TESTS)

wheel-check: | $(BIN)/python
	PYTHON="$(CURDIR)/$(BIN)/python" .ci/wheel-check

# test-examples takes the longest, so it has one core and the other targets run in turn on the second.
ci:
	$(MAKE) --no-print-directory --jobs 2 .venv/.has-ci $(LOWEST)/.has-test .venv/node
	$(MAKE) --no-print-directory --jobs 2 test-examples test-properties test-interpreted wheel-check test-lowest docs lint
	@cat $(SKIP_REPORT)

lint: lint-python
	npx --yes @biomejs/biome@2 ci --error-on-warnings

lint-python: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Tilework needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.has-run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# The accessibility check of the reports.
.venv/node: | $(BIN)/python
	npm install --silent --prefix $@ --no-save axe-core@4

# In one call, since two of pip must not run at once.
.venv/.has-ci: pyproject.toml | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable '.[docs,lint,test]'
	touch $@ .venv/.has-docs .venv/.has-lint .venv/.has-test

# Rebuilt from empty, so that a dependency removed from pyproject.toml is removed here too.
$(LOWEST)/.has-test: pyproject.toml .ci/lower_bounds.py | $(BIN)/python
	$(BIN)/python -m venv --clear $(LOWEST)
	$(BIN)/python .ci/lower_bounds.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/python $(INSTALL) --constraint $(LOWEST)/constraints.txt --editable '.[test]'
	touch $@

.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
