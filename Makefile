PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test bench soak servers docs

demo: .venv/base
	$(BIN)/python -m mailimmune.demo

test: .venv/dev
	.ci/system-packages dovecot-imapd wordnet-base systemd
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

# Its own environment, since nltk imports scipy when it finds it, which would slow the product down.
bench: .venv/dev .venv-bench/bench
	@test -d "$(CORPORA)" || { echo "Name the corpus folder: make bench CORPORA=DIR" >&2; exit 2; }
	.ci/system-packages dovecot-imapd wordnet-base bogofilter ifile imapfilter
	.venv-bench/bin/python -m benchmarks "$(CORPORA)" $(ARGS)

soak: .venv/dev
	.ci/system-packages dovecot-imapd wordnet-base
	$(BIN)/python -m tests.soak $(ARGS)

# Downloads Debian's Cyrus and Courier into .venv, and installs neither.
servers: .venv/dev
	.ci/system-packages wordnet-base
	$(BIN)/pytest -q tests/servers/check_servers.py

docs: .venv/dev
	$(BIN)/python -m tests.generated

%/bin/python:
	$(PYTHON) -m venv $*

.venv/base: pyproject.toml | .venv/bin/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/dev: pyproject.toml | .venv/bin/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@

.venv-bench/bench: pyproject.toml | .venv-bench/bin/python
	.venv-bench/bin/python -m pip install --quiet --editable '.[bench]'
	@touch $@
