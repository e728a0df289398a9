BIN := .venv/bin

.PHONY: setup demo test test-training lint airflow airflow-stop schemas constraints

setup:
	@sh infra/setup.sh

demo: setup
	$(BIN)/gazeline demo

test: setup
	@sh infra/setup.sh npm
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-training: setup
	$(BIN)/uv pip install --quiet --python .venv --constraints constraints.txt --editable ".[train]"
	$(BIN)/pytest -m training

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

airflow: setup
	@exec $(BIN)/python infra/local_stack.py

airflow-stop:
	@$(BIN)/python infra/local_stack.py --stop

schemas: setup
	$(BIN)/python -m infra.reference

constraints: setup
	$(BIN)/uv pip compile pyproject.toml --extra airflow --extra dashboard --extra ja --group dev --universal --upgrade --python-version $(shell cat .python-version) \
		--no-annotate --no-header --quiet --output-file constraints.txt
