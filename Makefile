PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := $(BIN)/vikingfs -C sample_workspace --state-dir $(VENV)/demo-state --no-sidecars
HIT := viking://projects/billing/incidents/2026-03-10-double-charges.md

# The tests start hundreds of processes, each of which would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
# And each would start a thread for every core, which spins while numpy is imported.
test lowest newest: export OPENBLAS_NUM_THREADS := 1

# One more than the cores, since many tests wait for a watcher or a server.
PYTEST := $(BIN)/pytest -n 3 --dist worksteal
# Of search, memory and durability. They run again with the index in PostgreSQL.
ON_BOTH := $(patsubst %,tests/test_%.py,find recall queries links_and_filters capture ladder long_history people) \
	$(patsubst %,tests/durability/test_%.py,processes sequences git)

# What `lowest` and `newest` run. For more, `make lowest newest TESTS=core`.
TESTS ?= smoke
TESTS_smoke := tests/test_platforms.py::test_every_module_imports tests/test_platforms.py::test_each_dependency_does_its_work \
	tests/test_model_files.py::test_a_dense_layer_follows_the_pooling \
	'tests/test_index_contract.py::test_the_nearest_of_very_many_is_found_as_they_grow[embedded]'
TESTS_core := -k 'not schemathesis' $(patsubst %,tests/test_%.py,platforms find recall writing cli browse watch history \
	sessions documents server tools models index_contract)
# As with a test whose program is missing, only CI fails for lack of micromamba.
NEWEST := $(if $(CI)$(shell command -v micromamba),newest)
UV := $(VENV)/uv/bin/uv --quiet
EXTRAS := --extra all --extra langgraph

.PHONY: test lint wheels lowest newest programs postgres demo docs

test: lint programs $(VENV)/runtimes/hermes/.ready $(VENV)/runtimes/nanobot/.ready $(VENV)/clients/.ready postgres \
		wheels lowest $(NEWEST)
	$(PYTEST)
	$(PYTEST) --postgres $(ON_BOTH)
	$(if $(NEWEST),,@echo "The tests on the newest Python were skipped. To run them, install micromamba.")

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports --no-cache

# Nobody should need a compiler. For Python 3.14, faiss and onnxruntime have no wheels for macOS 13.
wheels: $(VENV)/uv/.ready
	@for platform in aarch64-apple-darwin x86_64-apple-darwin x86_64-pc-windows-msvc; do for python in 3.11 3.13; do \
		echo "Wheels for Python $$python on $$platform"; \
		MACOSX_DEPLOYMENT_TARGET=13.0 $(UV) pip compile pyproject.toml $(EXTRAS) --only-binary :all: \
			--python $(BIN)/python --python-platform $$platform --python-version $$python >/dev/null || exit; \
	done; done

lowest newest: %: $(VENV)/%/.ready $(if $(filter core,$(TESTS)),postgres)
	$(VENV)/$@/bin/pytest --quiet -o filterwarnings=error::DeprecationWarning:vikingfs $(or $(TESTS_$(TESTS)),$(TESTS))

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

$(VENV)/uv/.ready: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --upgrade --target $(@D) uv
	touch $@

# Made anew each time, as a version that is installed would stay. The test tools have no floors, so they come second.
define install_for_tests
	$(UV) pip install --python $(@D) --only-binary :all: --resolution $(1) --requirements pyproject.toml $(EXTRAS)
	$(UV) pip install --python $(@D) --no-deps --editable .
	$(UV) pip install --python $(@D) pytest hypothesis
	ln -s ../postgres $(@D)/postgres
	touch $@
endef

$(VENV)/lowest/.ready: pyproject.toml Makefile $(VENV)/uv/.ready
	$(UV) venv --clear --python $(BIN)/python $(@D)
	$(call install_for_tests,lowest-direct)

# For Python 3.15, onnxruntime and ahocorasick-rs have no wheels yet.
$(VENV)/newest/.ready: pyproject.toml Makefile $(VENV)/uv/.ready
	@command -v micromamba >/dev/null || { echo "The newest Python is fetched with micromamba. Install that." >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(abspath $(@D)) --override-channels --channel conda-forge python=3.14
	$(call install_for_tests,highest)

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
