PYTHON ?= python3
BIN := .venv/bin
BUILT_FROM := pyproject.toml CMakeLists.txt $(wildcard native/*.* native/*/*.*)

.PHONY: demo test packages lint bench

demo: .venv/.installed
	mkdir -p build
	$(BIN)/hyperbit train examples/penguins/train.csv --target species -o build/penguins.hb
	$(BIN)/hyperbit evaluate build/penguins.hb examples/penguins/test.csv

test: .venv/.developing
	$(BIN)/python -m pytest --numprocesses auto

packages: .venv/.developing
	$(BIN)/python -m pytest --numprocesses 2 -m packaging tests/test_packaging.py

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(wildcard native/*.* native/*/*.* src/hyperbit/export/c/*/*.[ch])
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv-bench/.installed
	$(if $(DATA),,$(error give the data sets' folder: make bench DATA=folder))
	.venv-bench/bin/python benchmarks/speed.py --data "$(DATA)" --write

.venv/.installed: $(BUILT_FROM)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/.developing: $(BUILT_FROM)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[test,lint]"
	$(BIN)/python -m compileall -q src
	touch $@ .venv/.installed

.venv-bench/.installed: $(BUILT_FROM) benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --requirement benchmarks/requirements.txt --editable .
	.venv-bench/bin/python -m compileall -q src
	touch $@
