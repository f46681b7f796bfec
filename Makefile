PYTHON ?= python3
BIN := .venv/bin
PARTS := analysis cli client core players server

.PHONY: install demo test lint bench screenshots schema

install: .venv/.base

demo: .venv/.base
	$(BIN)/monotone demo

# The tests start hundreds of commands, which share the bytecode.
test: .venv/.dev
	$(BIN)/python -m compileall -q $(PARTS)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

# mypy finds modules by path, so it gets a folder in which the parts stand under their namespace.
lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typing/monotone_games
	for part in $(PARTS); do ln -sfn ../../../$$part build/typing/monotone_games/$$part; done
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script || exit 1; done

screenshots: .venv/.dev
	$(BIN)/python docs/screenshots.py

schema: .venv/.base
	$(BIN)/python -c 'import json; from monotone_games.core.protocol.messages import build_schema; print(json.dumps(build_schema(), indent=1))' > docs/protocol.schema.json

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or newer is required: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv; this takes a minute, once."
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv; this takes a minute or two, once."
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[$*]'
	touch $@ .venv/.base
