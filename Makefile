PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -n auto --dist worksteal --durations=8

# The tests start hundreds of Pythons, each of which would compile opgen anew. With this, pip
# need not compile the thousands of files that nothing imports.
unexport PYTHONDONTWRITEBYTECODE
PIP := $(BIN)/pip install --quiet --no-compile

.PHONY: run test test-full lint generated packages full-venv

# The main job, for max_pool2d_with_indices and its backward: generate, check and time.
RUN := yaml/projects/builtin.yaml --target native
run: $(VENV)/.installed
	$(BIN)/opgen generate $(RUN) -o build/run
	$(BIN)/opgen test $(RUN) --cases 100
	$(BIN)/opgen bench $(RUN) --work indices-nchw --only '*net*'
	$(BIN)/opgen bench $(RUN) --work backward-nchw --only '*net*'

test: $(VENV)/.installed
	$(PYTEST) --ignore=tests/full

# The tests that need big tools. It installs them, with apt, pip and micromamba.
test-full: packages full-venv
	tools/install-windows-python.sh $(BIN)/python
	$(PYTEST) tests/full

packages:
	tools/install-packages.sh

full-venv: $(VENV)/.installed-full $(VENV)/.installed-gcc

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites what the repository keeps of opgen's own output.
generated: $(VENV)/.installed
	$(BIN)/opgen generate yaml/projects/builtin.yaml --force
	PYTHONPATH=tests $(BIN)/python -m support.operator_table
	$(BIN)/opgen schema > docs/opgen.schema.json

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable ".[dev]"
	touch $@

# torch goes first and alone, so that no other package picks its version.
$(VENV)/.installed-full: $(VENV)/.installed
	$(PIP) torch==2.13.0
	$(PIP) --editable ".[full]"
	touch $@

# A current gcc, for its warnings. Debian's is four releases older.
$(VENV)/.installed-gcc: | $(VENV)/.installed
	micromamba create --quiet --yes --prefix "$(abspath $(VENV))/gcc" --channel conda-forge gcc_impl_linux-64=16
	touch $@
