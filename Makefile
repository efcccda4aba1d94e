PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export DO_NOT_TRACK := 1

# These folders install inside the package. Links to them let mypy, import-linter and editors see that. Git ignores
# the links, and a build does not need them.
LINKS := src/gatewright/flows src/gatewright/tasks $(addprefix src/gatewright/examples/,contracts datasets infra)

.PHONY: setup demo test lint bench constraints

setup: .venv/installed $(LINKS)

src/gatewright/flows src/gatewright/tasks:
	ln -s ../../$(@F) $@

src/gatewright/examples/%:
	ln -s ../../../$(@F) $@

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | .venv/bin/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt \
		--reinstall-package gatewright --editable '.[dask]' --group dev
	touch $@

demo: setup
	$(BIN)/gatewright demo $(DIR)

test: setup
	$(BIN)/pytest --numprocesses auto --dist loadfile $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p gatewright
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python benchmarks/beside_peers.py $(ARGS)

constraints: | .venv/bin/uv
	echo uv | $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dask --group dev pyproject.toml - --output-file constraints.txt
