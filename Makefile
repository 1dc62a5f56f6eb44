PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := $(BIN)/vikingfs -C sample_workspace --state-dir $(VENV)/demo-state --no-sidecars
HIT := viking://projects/billing/incidents/2026-03-10-double-charges.md

.PHONY: test demo

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2

demo: $(VENV)/.installed
	$(DEMO) sync
	$(DEMO) tree -L 2
	$(DEMO) find --trace --limit 2 "why were customers billed twice"
	$(DEMO) abstract $(HIT)
	$(DEMO) overview $(HIT)
	$(DEMO) read $(HIT)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[all,dev]"
	touch $@
