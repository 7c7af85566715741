# Each target sets up what it needs. Without uv on PATH, a private one is installed into .tools.
PYTHON ?= python3
UV := $(shell command -v uv || echo .tools/bin/uv)
RUN := $(UV) run --frozen
# Hundreds of processes import the project, and each would compile it anew.
PYTEST := PYTHONDONTWRITEBYTECODE= $(RUN) pytest -n auto --maxprocesses 4
export DENO_NO_UPDATE_CHECK := 1

.PHONY: run demo test test-slow lint format

run: $(UV)
	$(RUN) --no-dev xceweb serve $(ARGS)

# The example project, on a server and a runner of its own.
demo: $(UV)
	$(RUN) --no-dev python -m xceweb.demo $(ARGS)

test: $(UV)
	$(PYTEST) --dist loadfile -m "not slow" $(ARGS)

# Chromium, Gitea, whole installations and fuzzing.
test-slow: $(UV)
	$(PYTEST) --dist worksteal -m slow $(ARGS)

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) djhtml --check --tabwidth 2 templates
	! grep -rnE '^.{121}' templates
	$(RUN) deno fmt --check
	$(RUN) deno lint
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) python manage.py makemigrations --check --dry-run --settings tests.settings

format: $(UV)
	$(RUN) ruff format .
	$(RUN) djhtml --tabwidth 2 templates
	$(RUN) deno fmt

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
