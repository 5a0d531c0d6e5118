"""mien, Mosquitto and Home Assistant's own code. `make check-home-assistant` runs these."""

from browsing import browser, open_page  # noqa: F401
