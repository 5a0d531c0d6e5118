"""Running every device of a config in one process, so that none can disturb another."""

import ctypes
import logging
import sys
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mien.analysis.bundle import read_bundle
from mien.analysis.imaging.inference import Models
from mien.common.errors import MienError
from mien.common.outage import Outage
from mien.runtime.config import Config
from mien.runtime.device import DeviceRun
from mien.runtime.shared import Shared, shared_by
from mien.runtime.state_dir import used_state_dirs
from mien.runtime.supervisor import BROKER_WORKS, Condition

log = logging.getLogger(__name__)
LOOK_EVERY_S = 0.5
LARGE_PICTURE_BYTES = 2 << 20
# The numbers of two settings of glibc's mallopt(3).
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def run_devices(
    config: Config, stop: threading.Event, *, fast: bool = False, replay_while_watched: bool = False
) -> None:
    """Until `stop` is set, or every source is a file that has ended. `DeviceRun` has the flags."""
    bundle = read_bundle(config.bundle)
    models = Models(config.delegate)
    devices = [
        DeviceRun(
            device,
            bundle,
            models,
            fast=fast,
            replay_while_watched=replay_while_watched,
            left_behind=partial(_left_behind, config),
        )
        for device in config.devices()
    ]
    first, *others = devices
    names = [device.name for device in devices]
    with shared_by(names, config.view, first.lasting_folder()) as shared:
        if others:
            _give_large_pictures_back()
            _run_side_by_side([_DeviceThread(device, shared) for device in devices], stop)
        else:
            first.run(shared, stop)  # on this thread: macOS lets no other ask for a camera


def _left_behind(config: Config) -> list[Path]:
    """The state folders of cameras that have run here, and are not in the config."""
    own = {device.state_folder for device in config.devices()}
    return [folder for folder in used_state_dirs(config.shared_folder) if folder not in own]


def _give_large_pictures_back() -> None:
    """glibc would keep their memory for reuse. That is faster, but takes 15 MB a camera in HD."""
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, LARGE_PICTURE_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, LARGE_PICTURE_BYTES)


class _DeviceThread(threading.Thread):
    """Runs a device, and begins it again if it fails. A file is not, or its alerts would repeat."""

    def __init__(self, device: DeviceRun, shared: Shared) -> None:
        super().__init__(name=device.name, daemon=True)
        self.fault: str | None = None
        self.is_down = False
        self._device = device
        self._shared = shared
        self._outage = Outage(f"{device.name}:")
        self._is_leaving = threading.Event()
        self._interrupt = threading.Event()  # which the device clears while it waits for its broker

    def interrupt(self) -> None:
        self._is_leaving.set()
        self._interrupt.set()

    def run(self) -> None:
        self._run_once()
        while self.fault and not (self._device.is_file or self._is_leaving.is_set()):
            self.report_as_down()
            if not self._is_leaving.wait(self._outage.failed(self.fault)):
                self._run_once()
        if self.fault:
            log.error("%s: %s", self.name, self.fault)

    def report_as_down(self) -> None:
        """Report for a device that has failed or ended, or the watchdog would restart them all."""
        camera = f"has failed ({self.fault})" if self.fault else "has ended"
        self._shared.supervisor.report(self.name, Condition(camera, BROKER_WORKS))

    def _run_once(self) -> None:
        self.is_down = False
        try:
            self._device.run(self._shared, self._interrupt)
        except MienError as error:
            self.fault = str(error)
        except Exception as error:  # whatever one device raises, the others go on
            self.fault = f"failed: {error!r}"
        else:
            self.fault = None
        self.is_down = self.fault is not None


def _run_side_by_side(threads: Sequence[_DeviceThread], stop: threading.Event) -> None:
    for thread in threads:
        thread.start()
    while alive := [thread for thread in threads if thread.is_alive()]:
        if stop.is_set() or all(thread.is_down for thread in threads):
            stop.clear()  # a further signal is passed on too, and cuts the last waits short
            for thread in alive:
                thread.interrupt()
        for thread in threads:
            if thread not in alive:
                thread.report_as_down()
        alive[0].join(LOOK_EVERY_S)
    if failed := [thread.name for thread in threads if thread.fault]:
        raise MienError(f"{', '.join(failed)} failed, as told above")
