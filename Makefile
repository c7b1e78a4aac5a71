PYTHON ?= python3
BIN := .venv/bin
UV := $(shell command -v uv 2>/dev/null || echo .uv/bin/uv)
READY := .venv/.ready
# Tests wait for processes much of the time, so three fill two cores.
PYTEST := $(BIN)/pytest -n 3 --dist loadfile
CHORES := command common culprit lint tests_running upgrade

.PHONY: run test test-long test-network test-postgres lint bench docs setup lock

run: $(READY)
	$(BIN)/xyglue serve $(ARGS)

test: $(READY)
	$(PYTEST) $(ARGS)

test-long: $(READY)
	$(PYTEST) -m "long and not network and not postgres" $(ARGS)

test-network: $(READY)
	$(PYTEST) --dist load -m network --timeout 900 $(ARGS)

# These tests ask nothing of the database that the others do not, so the first run of them stands.
NO_DATABASE := core detector environment evaluation models outcomes playbooks projects proof tools \
	workspace releases/test_examples.py releases/test_interfaces.py
test-postgres: $(READY)
	$(BIN)/python -m tests.postgres $(PYTEST) \
		-m "not network and not live_model" $(NO_DATABASE:%=--ignore tests/%) $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	cd thinking/playbooks/builtin && MYPYPATH=$$(echo $(CHORES) | tr ' ' :) $(CURDIR)/$(BIN)/mypy \
		--config-file= --strict --explicit-package-bases --cache-dir /dev/null $(CHORES)
	$(BIN)/lint-imports
	XYGLUE_HOME=.venv/lint-home $(BIN)/python manage.py makemigrations --check --dry-run

bench: $(READY)
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python -r benchmarks/requirements.lock
	$(BIN)/python -m benchmarks $(ARGS)

docs: $(READY)
	$(BIN)/python -m tests.manual.command_reference

setup: $(READY)

# uv.lock would record download addresses; these locks hold names and versions only.
COMPILE = $(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock: | $(UV)
	$(COMPILE) pyproject.toml --all-extras --group dev -o requirements.lock
	$(COMPILE) --group bench -c requirements.lock -o benchmarks/requirements.lock

$(READY): pyproject.toml requirements.lock | $(UV)
	test -x $(BIN)/python || $(UV) venv --quiet --python $(PYTHON) .venv
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	$(BIN)/python -m compileall -q xyglue* runs thinking healing
	touch $@

# Debian ships Python without venv's pip, and some systems ship no pip outside a venv.
.uv/bin/uv:
	$(PYTHON) -m venv .uv && .uv/bin/pip install --quiet -c requirements.lock uv \
	  || { rm -rf .uv; $(PYTHON) -m pip install --quiet --target .uv -c requirements.lock uv; }
