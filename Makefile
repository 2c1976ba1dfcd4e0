PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: install demo test lint bench chaos constraints

install: $(VENV)/.installed

demo: $(VENV)/.installed
	$(BIN)/ripplerank serve --demo

test: lint
	$(BIN)/python -m tests.support.fetch
	$(BIN)/python -m compileall -q service workers api cli
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# PARTS chooses some, as in `make bench PARTS="files live"`.
bench: $(VENV)/.dev
	$(INSTALL) -e '.[dev,bench]'
	$(BIN)/python -m tests.support.fetch
	$(BIN)/python -m loadtest.bench $(PARTS)

chaos: $(VENV)/.dev
	$(BIN)/python -m tests.support.fetch
	$(BIN)/python -m loadtest.chaos
	$(BIN)/python -m loadtest.chaos --embedded

# Pins today's newest versions of everything that pyproject.toml allows.
constraints:
	scratch=$$(mktemp -d) && $(PYTHON) -m venv $$scratch && $$scratch/bin/pip install --quiet '.[dev]' \
	  && $$scratch/bin/pip list --format=freeze --exclude ripplerank --exclude pip --exclude setuptools > constraints.txt \
	  && rm -rf $$scratch

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed: set PYTHON")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	@touch $@ $(VENV)/.installed
