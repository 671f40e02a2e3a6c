PYTHON ?= python3
BIN := .venv/bin
NATIVE := pyproject.toml CMakeLists.txt $(wildcard native/*.* native/*/*.*)

.PHONY: install demo test lint bench

install: .venv/.installed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.test .venv/.lint: .venv/.%: pyproject.toml | .venv/.installed
	$(BIN)/python -m pip install --quiet "hyperbit[$*]" --no-index --dry-run >/dev/null 2>&1 || \
		$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
