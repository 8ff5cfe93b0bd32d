# pyamg and gstools have no builds for Python 3.15 yet.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
READY := .venv/ready

.PHONY: setup demo test test-conda test-install test-slurm lint format bench

setup: $(READY)

$(READY): pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev,cluster,gis]'
	@# On every core, where pip would use one. A library may ship a file for a later Python.
	$(BIN)/python -m compileall -qq -j 0 -x '/site-packages/.*/tests/' src .venv/lib || true
	touch $@

demo: $(READY)
	$(BIN)/plumewise run config/prior-influence.yaml config/source-homogeneous.yaml config/source-zoned.yaml

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

test-conda: $(READY)
	$(BIN)/pytest -m conda

test-install: $(READY)
	$(BIN)/pytest -m installs

# For a throwaway Debian machine, as root.
test-slurm: $(READY)
	command -v slurmctld || (apt-get update && apt-get install -y --no-install-recommends slurmctld slurmd slurm-client munge)
	$(BIN)/pytest -m slurm

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt Snakefile workflow/rules

bench: $(READY)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks
