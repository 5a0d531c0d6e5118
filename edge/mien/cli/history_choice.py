"""Whose history the options of `mien history` mean. No camera's may pass for another's."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from mien.cli.settings import means_the_service, service_settings, settings_from
from mien.common.errors import MienError
from mien.history.database import Database
from mien.runtime.config import Config
from mien.runtime.names import parse_device_name
from mien.runtime.state_dir import listed_camera_dir, listed_cameras_in, used_state_dirs

log = logging.getLogger(__name__)


class Chosen(NamedTuple):
    """`left_out` has the option for each other history, if the user named no camera."""

    config: Config
    folder: Path
    left_out: list[str]


def chosen_by(options: Namespace) -> Chosen:
    shared = Namespace(config=options.config, state_dir=options.state_dir, broker=options.broker)
    is_service = means_the_service(options) and not options.state_dir
    whole = service_settings(shared, "history") if is_service else settings_from(shared)
    if options.device:
        config = _named(whole, parse_device_name(options.device), is_service=is_service)
        return Chosen(config, _existing_folder(config, may_guess=False), left_out=[])
    config = _only_device(whole)
    may_guess = not (config.device or config.state_dir or options.erase)
    folder = _existing_folder(config, may_guess=may_guess)
    others = [other for other in used_state_dirs(whole.shared_folder) if other != folder]
    left_out = [_option_for(other, whole) for other in others if Database(other).exists()]
    return Chosen(config, folder, left_out)


def _named(whole: Config, name: str, *, is_service: bool) -> Config:
    """A camera of the config, or one that has run here and is no longer in it."""
    configured = [device.name for device in whole.devices() if device.device or is_service]
    if name in configured:
        return whole.device_named(name)
    config = whole.without_cameras().model_copy(update={"device": name})
    folder = whole.shared_folder
    if folder is None:
        return config
    listed = listed_cameras_in(folder)
    if name in listed:
        return config.model_copy(update={"state_dir": listed_camera_dir(folder, name)})
    if known := " or ".join(dict.fromkeys(configured + listed)):
        raise MienError(f"{folder} keeps no camera {name}; give --device with {known}")
    return config


def _only_device(whole: Config) -> Config:
    config = whole.only_device()
    folder = config.state_folder
    listed = " or ".join(listed_cameras_in(folder))
    if listed and not (folder / "lock").exists():
        raise MienError(f"{folder} keeps each camera apart; give --device with {listed}")
    return config


def _existing_folder(config: Config, *, may_guess: bool) -> Path:
    folder = config.state_folder
    if folder.is_dir():
        return folder
    others = sorted(lock.parent for lock in folder.parent.glob("*/lock"))
    if may_guess and len(others) == 1:
        log.info("showing %s, the only device that has run here", others[0].name)
        return others[0]
    remedy = "give --config, --device or --state-dir as for `mien run`"
    if others:
        remedy += f"; beside it: {', '.join(other.name for other in others)}"
    raise MienError(f"{folder}: no mien has run there; {remedy}")


def _option_for(folder: Path, whole: Config) -> str:
    is_name_taken = folder.name == whole.only_device().name
    if folder == whole.shared_folder or is_name_taken:
        return f"--state-dir {folder} alone"
    return f"--device {folder.name}"
