PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export DO_NOT_TRACK := 1

# The editable install links each file, so it is redone when the set of files changes.
FILES := $(shell find src/gatewright flows tasks contracts datasets infra -type f ! -name '*.pyc' | sort | cksum | cut -d' ' -f1)
INSTALLED := .venv/installed-$(FILES)

.PHONY: setup demo test lint bench constraints

setup: $(INSTALLED)

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

$(INSTALLED): pyproject.toml constraints.txt | .venv/bin/uv
	rm -rf .venv/installed-* build src/*.egg-info *.egg-info
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt \
		--reinstall-package gatewright --config-settings-package gatewright:editable_mode=strict --editable '.[dev]'
	$(BIN)/python -m compileall -q build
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
		--extra dev pyproject.toml - --output-file constraints.txt
