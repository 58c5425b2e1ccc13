PYTHON ?= python3
BIN := .venv/bin

ARCH ?= arm64
DEVICE ?= rpi5

.PHONY: demo test lint accuracy soak wheel deb image rig test-appliance test-arm64

demo: .venv/ready
	$(BIN)/palmgate demo

test: .venv/ready
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs real hands: see docs/accuracy.md. Without them, every check is reported as skipped.
accuracy: .venv/ready
	$(BIN)/pytest -m accuracy -v -raP tests/accuracy

# About an hour. PALMGATE_SOAK=N makes fewer placements.
soak: .venv/ready
	$(BIN)/pytest -m soak -s tests/soak

wheel: .venv/ready
	$(BIN)/python -m build --wheel

deb: .venv/ready
	systemd/deb/build.sh $(BIN)/python $(ARCH)

image: .venv/ready
	$(MAKE) deb ARCH=arm64
	$(BIN)/pytest -q -m '' tests/appliance/test_image_inputs.py
	systemd/image/build.sh $(DEVICE)

# The CAD tool takes 1 GB and no door needs it, so it has an environment of its own.
rig: build/rig-venv/ready
	rm -rf build/rig
	PYTHONPATH=hardware:hardware/rig build/rig-venv/bin/python -m palmgate_rig build/rig

# These two need root, and keep their guests in build/appliance.
test-appliance: .venv/ready
	tests/appliance/install-tools.sh
	$(MAKE) deb ARCH=amd64
	$(MAKE) deb ARCH=arm64
	$(BIN)/pytest -m appliance -v -raP --durations=0 tests/appliance --ignore tests/appliance/test_arm64.py

test-arm64: .venv/ready
	tests/appliance/install-tools.sh
	$(MAKE) deb ARCH=arm64
	$(BIN)/pytest -m appliance -v -raP tests/appliance/test_arm64.py

.venv/ready: pyproject.toml hatch_build.py
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "palmgate needs Python 3.11 or later: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' || { echo "Install Python's venv module: apt install python3-venv"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	touch $@

build/rig-venv/ready: hardware/rig/requirements.txt
	$(PYTHON) -m venv build/rig-venv
	build/rig-venv/bin/python -m pip install --quiet --requirement $<
	@build/rig-venv/bin/python -c 'import build123d' || { echo "The CAD tool needs OpenGL's library: apt install libgl1"; exit 1; }
	touch $@
