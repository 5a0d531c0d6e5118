"""The config file, with the command line's options laid over it."""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from mien.capture.source import parse_source
from mien.common.address import parse_broker, parse_listener
from mien.common.errors import MienError
from mien.common.strict_toml import read_toml
from mien.deploy.layout import CARD_DEVICE_FILE, firmware_file
from mien.runtime.config import Config, parse_device_name


def _parse_path(text: str) -> Path:
    if not text:
        raise MienError("want a path")
    return Path(os.path.expanduser(text))


_PARSERS: dict[str, Callable[[str], object]] = {
    "config": _parse_path,
    "source": parse_source,
    "device": parse_device_name,
    "bundle": _parse_path,
    "state_dir": _parse_path,
    "examples": _parse_path,
    "broker": parse_broker,
    "view": parse_listener,
    "metrics": parse_listener,
}
# The options that set a key inside a section.
_NESTED = {
    "broker": ("mqtt", "broker"),
    "view": ("view", "address"),
    "metrics": ("metrics", "address"),
}


def device_file_from(options: Namespace) -> Path:
    path: Path = options.device_file or Path(CARD_DEVICE_FILE)
    if not path.exists():
        example = firmware_file("mien-device.example.toml")
        raise MienError(f"{path}: no such device file; copy {example} there, and fill it in")
    return path


def settings_from(options: Namespace) -> Config:
    given = {}
    for name, parse in _PARSERS.items():
        if (text := getattr(options, name, None)) is not None:
            try:
                given[name] = parse(text)
            except MienError as error:
                raise MienError(f"--{name.replace('_', '-')}: {error}") from error
    path = given.pop("config", None)
    config = read_toml(path, Config) if isinstance(path, Path) else Config()
    for option, (section, key) in _NESTED.items():
        if option in given:
            given[section] = getattr(config, section).model_copy(update={key: given.pop(option)})
    return config.model_copy(update=given)
