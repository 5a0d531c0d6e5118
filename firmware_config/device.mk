# Cards, kits and the long checks of a device. docs/devices.md describes them.
# The Makefile includes this, and passes the settings on.

.PHONY: device-help image flash kit addon chaos soak
.PHONY: check-boards check-install check-update check-arm64 check-container check-home-assistant

device-help:
	@echo "make image BASE= [DEVICE_FILE=] [KIT=]      Raspberry Pi OS with mien, as dist/mien.img"
	@echo "make flash DEVICE= [IMAGE=]                 write and verify a card"
	@echo "make kit [BUNDLE=] [STANDALONE=1]           the offline installer, as dist/mien-kit.pyz"
	@echo "make addon                                  the Home Assistant add-on, as dist/addon/mien"
	@echo "make check-boards [DATA=]                   installer, first boot and updates; arm64"
	@echo "make check-container                        build and run the image and the add-on, in Podman"
	@echo "make check-home-assistant DATA=             a home's story in Home Assistant; PYTHON_313= runs it"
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
	@$(DEVICE_BIN)/mien kit $(call option,bundle,BUNDLE) $${STANDALONE:+--standalone} \
	  dist/mien-kit.pyz

# The Supervisor builds an add-on from its folder alone, so the folder holds mien's source.
addon: FOLDER = dist/addon/mien
addon: CONTAINER = firmware_config/container
addon:
	@rm -rf $(FOLDER) && mkdir -p $(FOLDER)
	@sed -n 's/^!//p' $(CONTAINER)/Dockerfile.dockerignore \
	  | tar -c --exclude=__pycache__ -T - -f - | tar -x -C $(FOLDER) -f -
	@cp -R firmware_config/addon/. $(FOLDER)
	@cat $(CONTAINER)/Dockerfile $(FOLDER)/Dockerfile.tail >$(FOLDER)/Dockerfile
	@rm $(FOLDER)/Dockerfile.tail
	@echo "Copy $(FOLDER) into Home Assistant's folder of local add-ons."

check-boards: check-install check-update check-arm64

check-install check-update check-arm64 check-container: check-%: .venv/installed
	$(DEVICE_BIN)/pytest -s tests/boards/test_$*.py

PYTHON_313 ?= python3.13
.cache/home-assistant/installed:
	@echo "Installing Home Assistant into $(@D)"
	@$(PYTHON_313) -m venv $(@D)
	@$(PIP_INSTALL) homeassistant==2025.4.4 paho-mqtt==2.1.0 PyNaCl==1.5.0 \
	  home-assistant-frontend==20250411.0
	@touch $@

check-home-assistant: .venv-export/installed .cache/home-assistant/installed
	$(WORKSTATION_BIN)/pytest tests/home_assistant

chaos: .venv/installed
	ROUNDS=$${ROUNDS:-200} $(DEVICE_BIN)/pytest -s tests/system/test_chaos.py

soak: .venv/installed
	FRAMES=$${FRAMES:-200000} $(DEVICE_BIN)/pytest -s tests/system/test_soak.py
