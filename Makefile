PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: demo quick test bench lint

demo: .venv/installed
	@exec $(BIN)/python infostructures/demo.py 127.0.0.1:$(PORT)

# The tests start many commands and often wait for servers: hence the bytecode, and more workers than cores.
test: .venv/installed-dev .venv/node_modules/dockerfile-utils
	$(BIN)/python -m compileall -q core resolver robot console
	$(BIN)/pytest --numprocesses 4 --dist worksteal

quick: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --quiet tests/robot/match tests/robot/names tests/robot/check/test_checking.py \
		--ignore tests/robot/match/test_weights.py

bench: .venv/installed-dev
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	$(BIN)/python benchmarks/all.py

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("WebLinker needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# Without npm, the tests of the console's accessibility and of the Dockerfile are skipped.
.venv/node_modules/dockerfile-utils: | $(BIN)/python
	-npm install --prefix .venv --silent --no-save --ignore-scripts --no-audit axe-core@4.14.1 dockerfile-utils@0.16.3

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed
