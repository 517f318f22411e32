PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: .venv/installed
	$(BIN)/python examples/heart.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

# The peers need versions and libraries of their own.
.venv-peers/installed: benchmarks/peer-requirements.txt constraints.txt
	$(PYTHON) -m venv .venv-peers
	grep -E '^(numpy|scikit-learn|xgboost)' constraints.txt | sed s/-cpu// > .venv-peers/same.txt
	.venv-peers/bin/pip install --quiet --constraint .venv-peers/same.txt --requirement $<
	touch $@

bench: export OMP_NUM_THREADS = 1
bench: .venv/installed .venv-peers/installed
	$(BIN)/python -m benchmarks.peers .venv-peers/bin/python
	for topic in explanations queries imports ontologies tables suggestions; do \
	    $(BIN)/python -m benchmarks.$$topic || exit; \
	done
