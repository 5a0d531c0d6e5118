"""The config file, with the command line's options laid over it."""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mien.capture.source import parse_source
from mien.common.address import parse_broker, parse_listener
from mien.common.errors import MienError
from mien.common.strict_toml import read_toml
from mien.deploy import layout
from mien.runtime.config import Config
from mien.runtime.names import parse_device_name


class _Override(NamedTuple):
    """How an option is read, and the key that it sets: in a section, or at the top."""

    parse: Callable[[Any], object]
    key: str
    section: str | None = None


# Read here, since argparse would repeat a malformed value, and with it a password.
_SHARED_OVERRIDES = {
    "bundle": _Override(Path, "bundle"),
    "state_dir": _Override(Path, "state_dir"),
    "examples": _Override(Path, "examples"),
    "lsl": _Override(bool, "lsl"),
    "broker": _Override(parse_broker, "broker", section="mqtt"),
    "view": _Override(parse_listener, "address", section="view"),
    "metrics": _Override(parse_listener, "address", section="metrics"),
}
_DEVICE_OVERRIDES = {
    "source": _Override(parse_source, "source"),
    "device": _Override(parse_device_name, "device"),
}


def settings_from(options: Namespace) -> Config:
    file = getattr(options, "config", None)
    config = read_toml(file, Config) if file else Config()
    if password := os.environ.get("MIEN_MQTT_PASSWORD"):
        config = _overridden(config, _Override(str, "password", section="mqtt"), password)
    config = _with_options(config, options, _SHARED_OVERRIDES)
    if config.cameras:
        config = _narrowed(config, options)
    return _with_options(config, options, _DEVICE_OVERRIDES)


def means_the_service(options: Namespace) -> bool:
    """On an installed device, a command is about the service unless it names another config."""
    is_own_config = options.config is None or options.config.resolve() == layout.CONFIG.resolve()
    return is_own_config and layout.UNIT.exists()


def service_settings(options: Namespace, command: str) -> Config:
    """Those of the installed service, with the options of `mien COMMAND` laid over them."""
    if not os.access(layout.SETTINGS, os.R_OK):
        raise MienError(f"{layout.CONFIG} holds passwords, so use `sudo mien {command}`")
    own = {"config": layout.CONFIG, "bundle": layout.CURRENT_BUNDLE, "state_dir": layout.STATE}
    given = {name: value for name, value in vars(options).items() if value is not None}
    return settings_from(Namespace(**(own | given)))


def _narrowed(config: Config, options: Namespace) -> Config:
    """Of several cameras, --device chooses one. --source alone takes the place of them all."""
    if name := getattr(options, "device", None):
        return config.device_named(name)
    if getattr(options, "source", None):
        return config.without_cameras()
    return config


def _with_options(config: Config, options: Namespace, overrides: dict[str, _Override]) -> Config:
    for option, override in overrides.items():
        given = getattr(options, option, None)
        if given is None:
            continue
        try:
            config = _overridden(config, override, given)
        except MienError as error:
            raise MienError(f"--{option}: {error}") from error
    return config


def _overridden(config: Config, override: _Override, given: object) -> Config:
    change = {override.key: override.parse(given)}
    if override.section:
        section = getattr(config, override.section)
        change = {override.section: section.model_copy(update=change)}
    return config.model_copy(update=change)
