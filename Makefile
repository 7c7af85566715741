# Each target sets up what it needs. Without uv on PATH, a private one is installed into .tools.
PYTHON ?= python3
UV := $(shell command -v uv || echo .tools/bin/uv)
RUN := $(UV) run --frozen

.PHONY: run test lint

run: $(UV)
	$(RUN) --no-dev xceweb serve $(ARGS)

test: $(UV)
	$(RUN) pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) python manage.py makemigrations --check --dry-run --settings tests.settings

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
