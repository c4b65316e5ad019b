# `make test` needs only Python 3.10 or later. It installs the rest into .venv.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
VENV_PYTHON := .venv/Scripts/python
EXAMPLES_PYTHON := .venv-examples/Scripts/python
else
PYTHON ?= python3
VENV_PYTHON := .venv/bin/python
EXAMPLES_PYTHON := .venv-examples/bin/python
endif

PYTEST := $(VENV_PYTHON) -m pytest -q -n auto --dist worksteal -rfEs

# Without compiled files, each of the tests' many processes would start much more slowly.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: test test-slow test-attempts lint benchmark real-model windows
.PHONY: examples lint-examples test-examples benchmark-examples

test: .venv/installed
	$(PYTEST) tests/unit tests/e2e -m "not slow"

test-slow: .venv/installed
	$(PYTEST) tests/unit tests/e2e -m slow

test-attempts: .venv/installed
	$(PYTEST) tests/attempts

lint: .venv/installed
	$(VENV_PYTHON) -m ruff check .
	$(VENV_PYTHON) -m ruff format --check .
	$(VENV_PYTHON) -m mypy --platform linux
	$(VENV_PYTHON) -m mypy --platform darwin
	$(VENV_PYTHON) -m mypy --platform win32

benchmark: .venv/installed
	$(VENV_PYTHON) -m tests.benchmark

# docs/live.md says what this downloads.
real-model: .venv/installed
	$(VENV_PYTHON) -m tests.real_model $(VENV_PYTHON) -m pytest -q -rfEs \
		$(wildcard tests/real_model/check_*.py)

# Windows CPython under Wine. docs/development.md says what this needs and downloads.
windows: .venv/installed
	$(VENV_PYTHON) -m tests.windows

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(VENV_PYTHON) -m pip install --quiet --disable-pip-version-check --editable ".[agents,desk,dev,live]"
	touch $@

# The frameworks are large, so they have an environment of their own. They need Python 3.11.
examples: .venv-examples/installed
	$(MAKE) -j2 lint-examples test-examples

lint-examples: .venv-examples/installed
	$(EXAMPLES_PYTHON) -m mypy --cache-dir .venv-examples/mypy $(wildcard examples/*.py)

test-examples: .venv-examples/installed
	$(EXAMPLES_PYTHON) -m pytest examples/tests -q -n 2 --dist loadfile -rfEs

benchmark-examples: .venv-examples/installed
	$(EXAMPLES_PYTHON) -m examples.tests.benchmark

.venv-examples/installed: pyproject.toml
	$(PYTHON) -m venv .venv-examples
	$(EXAMPLES_PYTHON) -m pip install --quiet --disable-pip-version-check --no-compile \
		--editable ".[examples]" mypy pytest-xdist
	touch $@
