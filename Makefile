PYTHON ?= python3
BIN := .venv/bin
DEMO := runs/demo
DEMO_EPOCHS := 5
PLUGIN := examples/fusion_plugin
NLI := cross-encoder/nli-MiniLM2-L6-H768
QUESTION := --passage "Customer: I found a bottle of Zorvex in the shed." \
	--question "What does the product get rid of?" --option slugs --option moss --option "vine weevils"

.PHONY: demo test lint

demo: .venv/installed
	@rm -rf $(DEMO) && mkdir -p $(DEMO) && cp examples/facts.tsv $(DEMO)/facts.tsv
	@printf '\n== 1. An untrained checkpoint is asked about a product that no fact mentions\n\n'
	$(BIN)/sensegraft ask $(NLI) --knowledge $(DEMO)/facts.tsv $(QUESTION)
	@printf '\n== 2. One line is added to the facts, and nothing is trained\n\n'
	printf 'Zorvex\tgets rid of\tvine weevils\n' >> $(DEMO)/facts.tsv
	$(BIN)/sensegraft ask $(NLI) --knowledge $(DEMO)/facts.tsv $(QUESTION)
	@printf '\n== 3. Training on 300 questions\n\n'
	$(BIN)/sensegraft train examples/train.csv --knowledge $(DEMO)/facts.tsv --epochs $(DEMO_EPOCHS) --out $(DEMO)/reader
	@printf '\n== 4. Questions about products that training never saw, with the facts and then without\n\n'
	$(BIN)/sensegraft evaluate $(DEMO)/reader examples/test.csv
	$(BIN)/sensegraft evaluate $(DEMO)/reader examples/test.csv --no-knowledge
	@printf '\n== 5. The trained reader explains an answer\n\n'
	$(BIN)/sensegraft ask $(DEMO)/reader $(QUESTION) --html $(DEMO)/answer.html
	@printf '\nThe example is synthetic, and built so that only the facts can answer it.\n'
	@printf 'Gains on real data are far smaller: see docs/results.md.\n'

# One single-threaded worker per core. Each imports torch and builds its own fixtures, so more than four gain little.
test: .venv/installed-test .venv/installed-plugin
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(PYTEST_ARGS)

lint: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit("sensegraft needs Python 3.11 or newer: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/installed-test: .venv/installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[test]'
	@touch $@

.venv/installed-plugin: .venv/installed-test $(PLUGIN)/pyproject.toml $(wildcard $(PLUGIN)/*/*.py)
	$(BIN)/python -m pip install --quiet --no-deps --force-reinstall ./$(PLUGIN)
	@touch $@
