# Cards, kits and the long checks of a device. docs/devices.md describes them.
# The Makefile includes this, and passes the settings on.

.PHONY: device-help image flash kit chaos soak
.PHONY: check-boards check-install check-update check-arm64 check-home-assistant

device-help:
	@echo "make image BASE= [DEVICE_FILE=] [KIT=]      Raspberry Pi OS with mien, as dist/mien.img"
	@echo "make flash DEVICE= [IMAGE=]                 write and verify a card"
	@echo "make kit [BUNDLE=]                          the offline installer, as dist/mien-kit.pyz"
	@echo "make check-boards [DATA=]                   installer, first boot and updates; arm64"
	@echo "make check-home-assistant [PYTHON_313=]     a real Home Assistant against the discovery"
	@echo "make chaos [ROUNDS=200] [SEED=1]            kill mien, the broker and the link"
	@echo "make soak [FRAMES=200000]                   memory, files and threads over a long run"

image: .venv/installed
	@$(DEVICE_BIN)/mien image --out="$$IMAGE" $(call option,device-file,DEVICE_FILE) \
	  $(call option,kit,KIT) -- "$${BASE:?name the image as downloaded: make image BASE=FILE}"

# Only from the command line: a DEVICE that is left in the environment must not get a disk erased.
flash: export CARD = $(if $(filter command line,$(origin DEVICE)),$(value DEVICE))
flash: .venv/installed
	@: "$${CARD:?name the card, as lsblk shows it: make flash DEVICE=/dev/sdX}"; \
	  $$(test -b "$$CARD" && test ! -w "$$CARD" && echo sudo) $(DEVICE_BIN)/mien flash -- "$$IMAGE" "$$CARD"

kit: .venv/installed
	@$(DEVICE_BIN)/mien kit $(call option,bundle,BUNDLE) dist/mien-kit.pyz

check-boards: check-install check-update check-arm64

check-install check-update check-arm64: check-%: .venv/installed
	$(DEVICE_BIN)/pytest -s tests/boards/test_$*.py

PYTHON_313 ?= python3.13
.cache/home-assistant/installed:
	@echo "Installing Home Assistant into $(@D)"
	@$(PYTHON_313) -m venv $(@D)
	@$(PIP_INSTALL) homeassistant==2025.4.4 paho-mqtt==2.1.0
	@touch $@

check-home-assistant: .venv/installed .cache/home-assistant/installed
	$(DEVICE_BIN)/pytest tests/home_assistant

chaos: .venv/installed
	ROUNDS=$${ROUNDS:-200} $(DEVICE_BIN)/pytest -s tests/system/test_chaos.py

soak: .venv/installed
	FRAMES=$${FRAMES:-200000} $(DEVICE_BIN)/pytest -s tests/system/test_soak.py
