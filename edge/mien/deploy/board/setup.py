"""What a Raspberry Pi does at every boot: take in what was put on its card, and say how it is."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mien.capture.source import LocalCamera
from mien.common.errors import MienError
from mien.common.strict_toml import read_toml
from mien.common.waiting import wait_for
from mien.deploy import layout
from mien.deploy.board import card, service
from mien.deploy.board.install import settings_must_wait
from mien.deploy.board.pi_camera import has_picamera2, install_picamera2
from mien.runtime.config import Config

log = logging.getLogger(__name__)

USB_CAMERA_WITHIN_S = 15.0
WORKING_WITHIN_S = 40.0


def set_up(boot: Path) -> bool:
    """Returns whether all works. A step that fails does not hold the others up."""
    works = True
    for step in _steps(boot):
        try:
            step()
        except (MienError, OSError) as error:
            log.error("%s", error)
            works = False
        if not layout.CONFIG.exists():
            log.error("put a whole, correct %s on this card", layout.CARD_DEVICE_FILE)
            return False
    return works


def _steps(boot: Path) -> list[Callable[[], None]]:
    take_device_file = partial(card.take_device_file, boot)
    take_update = partial(card.take_update, boot)
    steps: list[Callable[[], None]] = [take_device_file, take_update]
    if settings_must_wait():
        # Then once more, for a bundle that the device file names.
        steps.insert(0, take_update)
    return [*steps, _provide_picamera2, _await_service]


def _provide_picamera2() -> None:
    if not has_picamera2() and _wants_pi_camera():
        install_picamera2()
        service.restart_unless_stopped()


def _wants_pi_camera() -> bool:
    for device in read_toml(layout.CONFIG, Config).devices():
        match device.source:
            case LocalCamera(kind="picamera"):
                return True
            case LocalCamera(kind="auto"):  # which is then the only camera on the board
                has_usb_camera = wait_for(partial(_camera_works, device), USB_CAMERA_WITHIN_S)
                return not has_usb_camera
    return False


def _camera_works(device: Config) -> bool:
    return bool(service.working_parts() & {"camera", f"camera {device.name}"})


def _all_works() -> bool:
    return service.working_parts() >= {"camera", "broker"}


def _await_service() -> None:
    works = wait_for(_all_works, WORKING_WITHIN_S)
    name = ", ".join(device.name for device in read_toml(layout.CONFIG, Config).devices())
    report = f"{name}: {service.condition() or 'the service is not running'}"
    if not works:
        raise MienError(report)
    log.info("%s", report)
