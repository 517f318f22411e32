PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
CORE := $(wildcard obx/native/src/*pp obx/native/src/calls/*pp)
CXXFLAGS := -std=c++17 -ffp-contract=off -pthread
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

.PHONY: demo workbench lint lint-pages quick test test-long test-morph test-sanitized test-versions bench

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Installing compiles the core, so both are made again when its source changes.
.venv/for-use: pyproject.toml constraints.txt $(CORE) | $(BIN)/pip
	$(INSTALL) . --no-compile
	touch $@

.venv/installed: pyproject.toml constraints.txt $(CORE) | $(BIN)/pip
	$(INSTALL) ".[dev]"
	touch $@ .venv/for-use

demo: .venv/for-use
	$(BIN)/python examples/heart.py

heart.skops:
	$(MAKE) demo

# It works on a copy of the sample's terms, which keeps your edits from one run to the next.
workbench: .venv/for-use heart.skops
	$(INSTALL) ".[serve]" --no-compile
	mkdir -p build && test -e build/heart.obx || cp mappings/heart.obx build/heart.obx
	$(BIN)/obx workbench build/heart.obx --model heart.skops --data examples/data/heart.csv

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror $(CORE)
	$(CXX) $(CXXFLAGS) -Wall -Wextra -Wpedantic -Werror -fsyntax-only obx/native/src/interface.cpp

# The scripts and styles of the report and the workbench. It needs Node.js.
lint-pages:
	npx --yes @biomejs/biome@2.6.12 ci --error-on-warnings

# The doctests, the two promises, and the core of each layer.
quick: lint
	$(PYTEST) obx tests/releases tests/space tests/tables tests/native tests/spec/test_loading.py \
	    tests/explain/test_cases.py tests/recourse/test_plans.py tests/foil/test_cases.py \
	    tests/cli/test_commands.py tests/models/test_refusals.py

test: lint
	$(PYTEST)

# The end-to-end test on many more draws; a failure prints its seed.
SEEDS ?= 1000
FIRST_SEED ?= 1000

test-long: .venv/installed
	OBX_SEEDS=$(SEEDS) OBX_FIRST_SEED=$(FIRST_SEED) $(PYTEST) tests/end_to_end

# The prover's tests, on a copy of the package whose core has the sanitizers. It needs GCC.
test-sanitized: .venv/installed
	rm -rf build/sanitized && mkdir -p build/sanitized
	cp -r obx tests examples mappings ontologies pyproject.toml build/sanitized
	g++ $(CXXFLAGS) -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all \
	    -D_GLIBCXX_ASSERTIONS -shared -fPIC obx/native/src/interface.cpp \
	    -o build/sanitized/obx/native/core.bin
	cd build/sanitized && ASAN_OPTIONS=detect_leaks=0 OMP_NUM_THREADS=1 \
	    LD_PRELOAD="$$(g++ -print-file-name=libasan.so) $$(g++ -print-file-name=libstdc++.so)" \
	    ../../$(BIN)/pytest --capture=sys tests/native tests/prove/test_ensembles.py

# The tests that compare obx with morph-kgc, which needs versions of its own.
test-morph: .venv/installed
	$(PYTHON) -m venv .venv-morph
	.venv-morph/bin/pip install --quiet morph-kgc==2.10.0 sqlalchemy sql-metadata
	OBX_MORPH_PYTHON=$(CURDIR)/.venv-morph/bin/python $(PYTEST) tests/obda tests/export -k morph

# The tests that lean on libraries, on the oldest supported and on the newest of everything.
NEWEST_PYTHON ?= python3.14
TESTED := pytest pytest-xdist duckdb duckdb-engine lightgbm polars "psycopg[binary]" pyoxigraph \
    --editable ".[databases,syntaxes,tables]"
VERSION_TESTS := tests/export tests/models tests/obda/test_sql.py tests/ontology

test-versions:
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install --quiet --constraint tests/oldest.txt xgboost $(TESTED)
	$(NEWEST_PYTHON) -m venv .venv-newest
	.venv-newest/bin/pip install --quiet --upgrade --upgrade-strategy eager xgboost-cpu $(TESTED)
	for age in oldest newest; do \
	    OMP_NUM_THREADS=1 .venv-$$age/bin/pytest --numprocesses 2 $(VERSION_TESTS) || exit; \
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
	$(BIN)/python -m benchmarks.reasons .venv-peers/bin/python
	$(BIN)/python -m benchmarks.plans .venv-peers/bin/python
	for topic in effects service codes wellbores explanations editing queries waits recourse report workbench imports ontologies tables suggestions; do \
	    $(BIN)/python -m benchmarks.$$topic || exit; \
	done
