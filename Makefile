PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := $(BIN)/vikingfs -C sample_workspace --state-dir $(VENV)/demo-state --no-sidecars
HIT := viking://projects/billing/incidents/2026-03-10-double-charges.md

# The tests start hundreds of processes, each of which would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
# And each would start a thread for every core, which spins while numpy is imported.
test: export OPENBLAS_NUM_THREADS := 1

# One more than the cores, since many tests wait for a watcher or a server.
PYTEST := $(BIN)/pytest -n 3 --dist worksteal
# Of search, memory and durability. They run again with the index in PostgreSQL.
ON_BOTH := $(patsubst %,tests/test_%.py,find recall queries links_and_filters capture ladder long_history people) \
	$(patsubst %,tests/durability/test_%.py,processes sequences git)

.PHONY: test lint programs postgres demo docs

test: lint programs $(VENV)/runtimes/hermes/.ready $(VENV)/runtimes/nanobot/.ready $(VENV)/clients/.ready postgres
	$(PYTEST)
	$(PYTEST) --postgres $(ON_BOTH)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# What the tests run and a bare Debian lacks. A test whose program is still missing afterwards says so.
PROGRAMS := git vim rsync curl npm chromium
HAS_OTHER_BROWSER := command -v chromium-browser || command -v google-chrome || $(BIN)/python -c \
	'from playwright.sync_api import sync_playwright; sync_playwright().start().chromium.launch().close()'

programs: $(VENV)/.dev
	@[ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null || exit 0; \
	missing=$$(for name in $(PROGRAMS); do \
		{ command -v $$name || { [ $$name = chromium ] && { $(HAS_OTHER_BROWSER); }; }; } >/dev/null 2>&1 || echo $$name; \
	done); \
	[ -z "$$missing" ] || apt-get update -qq; \
	for name in $$missing; do \
		echo "Installing $$name"; \
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$name >/dev/null || true; \
	done

# Without micromamba, the tests use a `postgres` on the PATH, which needs pgvector 0.8.
postgres: | $(BIN)/python
	@[ -e $(VENV)/postgres/bin/postgres ] || ! command -v micromamba >/dev/null || \
	micromamba create --quiet --yes --prefix $(abspath $(VENV))/postgres --override-channels --channel conda-forge \
		postgresql=18 pgvector=0.8

demo: $(VENV)/.installed
	$(DEMO) sync
	$(DEMO) tree -L 2
	$(DEMO) find --trace --limit 2 "why were customers billed twice"
	$(DEMO) abstract $(HIT)
	$(DEMO) overview $(HIT)
	$(DEMO) read $(HIT)

docs: $(VENV)/.installed
	$(BIN)/python docs/reference.py > docs/cli.md

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[all,dev]"
	touch $@

# The agents that the tests run against. Each pins its own dependencies, so each has its own environment.
PACKAGES_hermes := hermes-agent==0.19.0 hermes-local-memory==0.3.1
PACKAGES_nanobot := nanobot-ai==0.3.5

$(VENV)/runtimes/%/.ready: Makefile | $(BIN)/python
	$(BIN)/python -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile $(PACKAGES_$*)
	touch $@

# The published Claude Code and Codex. Tests run them only against loopback mocks, with dummy keys.
$(VENV)/clients/.ready: Makefile | $(BIN)/python programs
	npm install --silent --no-audit --no-fund --no-package-lock --prefix $(@D) \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
	touch $@
