PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-versions lint bench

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

# The model and ontology tests, on the oldest supported libraries and on the newest of everything.
NEWEST_PYTHON ?= python3.14
TESTED := pytest pytest-xdist lightgbm --editable ".[syntaxes,tables]"

test-versions:
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install --quiet --constraint tests/oldest.txt xgboost $(TESTED)
	$(NEWEST_PYTHON) -m venv .venv-newest
	.venv-newest/bin/pip install --quiet --upgrade --upgrade-strategy eager xgboost-cpu $(TESTED)
	for age in oldest newest; do \
	    OMP_NUM_THREADS=1 .venv-$$age/bin/pytest --numprocesses 2 tests/models tests/ontology || exit; \
	done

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
