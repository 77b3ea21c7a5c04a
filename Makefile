BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test docs peers

demo: $(READY)
	$(BIN)/fair-envs train blind-dqn fair/TrafficLight-v0 --entitlements north=7,east=1,south=1,west=1 \
		--env simulator=fast --seeds 10 --out runs/demo/blind-dqn --overwrite
	$(BIN)/fair-envs train csdqn fair/TrafficLight-v0 --entitlements north=7,east=1,south=1,west=1 \
		--env simulator=fast --seeds 10 --out runs/demo/g3f-csdqn --overwrite
	$(BIN)/fair-envs eval runs/demo/g3f-csdqn runs/demo/blind-dqn longest-queue \
		--env simulator=sumo --episodes 4 --video runs/demo/north.gif

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist worksteal -m "not real_time"
	$(BIN)/pytest -q -rs -m real_time tests/envs/test_kernel.py

# The site, in build/docs. It runs the tutorials, and the tests reuse that run.
docs: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/sphinx-build -q -W --keep-going -E -d build/doctrees docs build/docs
	@echo "Open build/docs/index.html"

# Checks against heavy outside packages, and the agents without their kernel. The LaTeX check needs pdflatex.
peers: $(READY) .venv-rejax .venv-acnsim
	$(BIN)/pip install -q $(addprefix -r ,$(wildcard peers/requirements*.txt))
	$(BIN)/pytest -q -rs peers
	FAIR_ENVS_FUSED=0 OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 tests/agents tests/test_stored.py

# The speed table's hardest peer, whose pins do not fit beside ours.
.venv-rejax:
	python3 -m venv $@
	$@/bin/pip install -q rejax==0.1.3 gymnax==0.0.9

# The charging env's peer, which needs an older setuptools.
.venv-acnsim:
	python3 -m venv $@
	$@/bin/pip install -q acnportal==0.3.3 "setuptools<81"

# Torch goes first and at a fixed version, so that pip keeps a CPU build where it finds one.
$(READY): pyproject.toml
	test -d .venv || python3 -m venv .venv
	$(BIN)/pip install -q torch==2.13.0
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
