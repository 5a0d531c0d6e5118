PYTHON ?= python3
DEVICE_BIN := .venv/bin
WORKSTATION_BIN := .venv-export/bin

# Settings reach the commands through the environment, so that quotes, spaces and $ stay text.
SETTINGS := SOURCE DATA RECIPE TRAINED BUNDLE SPANS PARTS BESIDE
SETTINGS += BASE DEVICE_FILE IMAGE KIT STANDALONE ROUNDS SEED FRAMES
IMAGE ?= dist/mien.img
$(foreach name,$(SETTINGS),$(eval override $(name) := $$(value $(name))))
export $(SETTINGS)

# $(call option,data,DATA) gives "--data=$DATA" if DATA is set, and otherwise nothing.
option = $${$(2):+"--$(1)=$$$(2)"}
RECIPE_OPTIONS = $(call option,data,DATA) $(call option,recipe,RECIPE) $(call option,trained,TRAINED)

# Several threads collapse when another core is busy. On an idle workstation, raise this.
THREADS ?= 1
LIBRARY_SETTINGS = OMP_NUM_THREADS=$(THREADS) OPENCV_FOR_THREADS_NUM=$(THREADS) OPENCV_FFMPEG_LOGLEVEL=-8
MIEN_EXPORT = $(LIBRARY_SETTINGS) $(WORKSTATION_BIN)/python $(LAUNCH) -m mien_export

.PHONY: help demo test test-all test-workstation test-system lint
.PHONY: train export eval tables compare cascade bench sample wheel

help: device-help
	@echo "make demo [SOURCE=0]                        an alert, through an embedded broker"
	@echo "make test                                   the device's tests"
	@echo "make test-all [DATA=]                       with export, Mosquitto, RTSP and the data sets"
	@echo "make lint                                   ruff, import-linter and mypy"
	@echo "make train DATA= [RECIPE=] [TRAINED=]       rewrite export/trained; PROCESSES= uses torchrun"
	@echo "make export [RECIPE=] [TRAINED=] [DATA=]    write dist/RECIPE.mien and its report"
	@echo "make eval DATA= [BUNDLE=] [PARTS=]          accuracy and alert figures"
	@echo "make cascade DATA= SPANS= [BUNDLE=]         a bundle whose alerts are learnt from your videos"
	@echo "make compare DATA=                          the cascade against its rivals, for the report"
	@echo "make tables DATA= [RECIPE=] [TRAINED=]      the paper's tables, for the report"
	@echo "make bench [DATA=] [PARTS=] [BESIDE=VENV]   time and memory, beside the peers or another mien"
	@echo "make sample DATA=                           make the built-in clip again"
	@echo "make wheel                                  write a wheel into dist"

# The venvs. Each is made when a target first needs it.

.venv/installed: EXTRAS := test
.venv-export/installed: EXTRAS := export,test,system-test,lint
.venv/installed .venv-export/installed: pyproject.toml hatch_build.py
	@echo "Installing mien[$(EXTRAS)] into $(@D)"
	@$(PYTHON) -m venv $(@D)
	@$(PIP_INSTALL) --editable '.[$(EXTRAS)]'
	@touch $@

PIP_INSTALL = $(@D)/bin/python -m pip install --quiet --disable-pip-version-check

# The peers want other versions of NumPy and OpenCV than mien, and than each other.
.cache/fer/installed:
	@echo "Installing fer into $(@D)"
	@$(PYTHON) -m venv $(@D)
	@$(PIP_INSTALL) tensorflow-cpu 'opencv-python-headless<5' 'setuptools<80' pillow requests
	@$(PIP_INSTALL) --no-deps fer==25.10.3
	@touch $@

.cache/mediapipe/installed:
	@echo "Installing MediaPipe into $(@D)"
	@$(PYTHON) -m venv $(@D)
	@$(PIP_INSTALL) 'numpy<2' 'opencv-python-headless<4.12' 'protobuf<5' absl-py attrs matplotlib
	@$(PIP_INSTALL) --no-deps mediapipe==0.10.21
	@touch $@

# Trying and checking.

demo: .venv/installed
	@$(DEVICE_BIN)/mien demo $(call option,source,SOURCE) $(call option,bundle,BUNDLE)

test: .venv/installed
	$(DEVICE_BIN)/pytest tests/device

test-all: test-workstation test-system test

# Each worker takes whole files, since the tests of one file share what is slow to make.
WORKERS ?= 2
test-workstation test-system: test-%: .venv-export/installed
	$(LIBRARY_SETTINGS) $(WORKSTATION_BIN)/pytest --numprocesses=$(WORKERS) --dist=loadfile \
	  --durations=8 tests/$*

lint: .venv-export/installed
	$(WORKSTATION_BIN)/ruff check .
	$(WORKSTATION_BIN)/ruff format --check .
	$(WORKSTATION_BIN)/lint-imports
	$(WORKSTATION_BIN)/mypy

# Training, export and the figures.

# glibc otherwise hands every large tensor back to the kernel, and must fault it in again.
train tables: export MALLOC_TRIM_THRESHOLD_ := 4000000000
train tables: export MALLOC_MMAP_THRESHOLD_ := 4000000000
LOOPBACK := --rdzv-backend=c10d --rdzv-endpoint=127.0.0.1:0 --local-addr=127.0.0.1
train: LAUNCH = $(if $(PROCESSES),-m torch.distributed.run --nproc-per-node=$(PROCESSES) $(LOOPBACK))
train export tables: .venv-export/installed
	@$(MIEN_EXPORT) $@ $(RECIPE_OPTIONS)

eval compare cascade sample: .venv-export/installed
	@$(MIEN_EXPORT) $@ $(RECIPE_OPTIONS) $(call option,bundle,BUNDLE) $(call option,spans,SPANS) \
	  $(call option,parts,PARTS)

bench: .venv/installed .venv-export/installed .cache/fer/installed .cache/mediapipe/installed
	@$(MIEN_EXPORT).evaluation.bench --mien=.venv --fer=.cache/fer --mediapipe=.cache/mediapipe \
	  $(call option,parts,PARTS) $(call option,data,DATA) $(call option,source,SOURCE) \
	  $(call option,bundle,BUNDLE) $(call option,beside,BESIDE)

wheel: .venv/installed
	$(DEVICE_BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

include firmware_config/device.mk
