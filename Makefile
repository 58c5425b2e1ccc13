PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint accuracy wheel

demo: .venv/ready
	$(BIN)/palmgate demo

test: .venv/ready
	$(BIN)/pytest -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs real hands: see docs/accuracy.md. Without them, every check is reported as skipped.
accuracy: .venv/ready
	$(BIN)/pytest -m accuracy -v -raP tests/accuracy

wheel: .venv/ready
	$(BIN)/python -m build --wheel

.venv/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "palmgate needs Python 3.11 or later: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' || { echo "Install Python's venv module: apt install python3-venv"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
