PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -n auto --durations=8

# The tests start hundreds of Pythons, each of which would compile opgen anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-full lint generated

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
test-full: $(VENV)/.installed-full
	tools/install-packages.sh
	tools/install-windows-python.sh $(BIN)/python
	$(PYTEST) tests/full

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
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# torch goes first and alone, so that no other package picks its version.
$(VENV)/.installed-full: $(VENV)/.installed
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[full]"
	touch $@

# A current gcc, for its warnings. Debian's is four releases older.
test-full: $(VENV)/.installed-gcc
$(VENV)/.installed-gcc: | $(VENV)/.installed
	micromamba create --quiet --yes --prefix "$(abspath $(VENV))/gcc" --channel conda-forge gcc_impl_linux-64=16
	touch $@
