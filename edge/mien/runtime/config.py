"""The config file as a whole. docs/configuration.md describes each key."""

import difflib
from pathlib import Path
from typing import Annotated, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from mien.analysis.imaging.delegate import Delegate
from mien.analysis.rules.config import Rule
from mien.analysis.settings import Analysis
from mien.capture.config import CameraConfig
from mien.capture.source import LocalCamera, Source, parse_source
from mien.common.errors import MienError
from mien.common.limits import MAX_CAMERAS, MAX_RULES
from mien.common.strict_toml import PathSetting, Section, as_text, as_text_or_digits
from mien.history.config import HistoryConfig
from mien.mqtt.config import MqttConfig
from mien.runtime.controls_file import Adjustable
from mien.runtime.names import default_device_name, parse_device_name
from mien.runtime.quiet_hours import QuietHours
from mien.runtime.state_dir import default_state_dir, listed_camera_dir, service_state_dir
from mien.web.config import ServerConfig, ViewConfig

SectionT = TypeVar("SectionT", bound=Section)


def _device(value: object) -> str:
    return parse_device_name(as_text(value))


def _source(value: object, info: ValidationInfo) -> Source:
    source = parse_source(as_text_or_digits(value))
    if isinstance(source, Path):
        return Path(info.context or "") / source
    return source


def _timezone(value: object) -> ZoneInfo:
    name = as_text(value).strip().replace(" ", "_").lower()
    known = {zone.lower(): zone for zone in available_timezones()}
    if name in known:
        return ZoneInfo(known[name])
    if not known:
        raise ValueError("this system has no time zones; install tzdata, or remove this key")
    close = difflib.get_close_matches(name, [zone for zone in known if "/" in zone], n=1)
    example = known[close[0]] if close else "Europe/Berlin"
    raise ValueError(f'unknown; want a region and a city, such as "{example}"')


def _named_apart(rules: list[Rule]) -> list[Rule]:
    names = [rule.name for rule in rules]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two have the name {name}; give each its own")
    return rules


class DeviceKeys(Section):
    """The keys that each camera may set for itself."""

    device: Annotated[str | None, PlainValidator(_device)] = None
    source: Annotated[Source, PlainValidator(_source)] = LocalCamera("auto")
    camera: CameraConfig = CameraConfig()
    analysis: Analysis = Analysis()
    quiet_hours: QuietHours = None
    history: HistoryConfig = HistoryConfig()
    rules: Annotated[list[Rule], AfterValidator(_named_apart)] = Field(
        default_factory=list, max_length=MAX_RULES
    )


class ListedCamera(DeviceKeys):
    """One `[[cameras]]` table."""

    device: Annotated[str, PlainValidator(_device)]
    source: Annotated[Source, PlainValidator(_source)]


class Config(DeviceKeys):
    bundle: PathSetting | None = None
    state_dir: PathSetting | None = None
    examples: PathSetting | None = None
    timezone: Annotated[ZoneInfo | None, PlainValidator(_timezone)] = None
    lsl: bool = False
    delegate: Delegate | None = None
    mqtt: MqttConfig = MqttConfig()
    view: ViewConfig = ViewConfig()
    metrics: ServerConfig = ServerConfig()
    cameras: list[ListedCamera] = Field(default_factory=list)

    @field_validator("cameras", mode="before")
    @classmethod
    def _is_a_list(cls, cameras: object) -> object:
        if isinstance(cameras, list) and all(isinstance(camera, dict) for camera in cameras):
            return cameras
        raise ValueError("begin each camera with a line [[cameras]], then its device and source")

    @model_validator(mode="after")
    def _cameras_differ(self) -> "Config":
        devices = self.devices()
        if len(devices) > MAX_CAMERAS:
            raise ValueError(f"cameras: more than {MAX_CAMERAS}; give the rest to another mien")
        _refuse_repeated_names(devices)
        _refuse_shared_local_cameras(devices)
        return self

    @property
    def name(self) -> str:
        return self.device or default_device_name()

    @property
    def state_folder(self) -> Path:
        return self.state_dir or default_state_dir(self.name)

    @property
    def shared_folder(self) -> Path | None:
        """That of all its cameras. With None, each has one by its name."""
        return self.state_dir or service_state_dir()

    @property
    def adjustable(self) -> Adjustable:
        return Adjustable(**self.analysis.model_dump(), quiet_hours=self.quiet_hours)

    def devices(self) -> list["Config"]:
        """A config for each camera, as if it were the only one.

        The top of the file is a camera too if it names a device or a source. So a device that
        gets company keeps its name and its state folder.
        """
        if not self.cameras:
            return [self]
        top = self.without_cameras()
        if not self.model_fields_set & {"device", "source"}:
            return [top._as(camera) for camera in self.cameras]
        shared = top._without_own_view()
        return [top, *(shared._as(camera) for camera in self.cameras)]

    def without_cameras(self) -> "Config":
        return self.model_copy(update={"cameras": []})

    def device_named(self, name: str) -> "Config":
        for device in self.devices():
            if device.name == name:
                return device
        raise MienError(f"--device: the config has no such camera; want one of {self._names()}")

    def only_device(self) -> "Config":
        """For a command that is about one device."""
        first, *others = self.devices()
        if others:
            raise MienError(f"the config has several cameras; add --device with {self._names()}")
        return first

    def _names(self) -> str:
        return ", ".join(device.name for device in self.devices())

    def _without_own_view(self) -> "Config":
        """One camera's zones would blind another, and its turn would upset the other's picture."""
        camera = self.camera.model_copy(update={"rotate": 0, "flip": "none"})
        analysis = self.analysis.model_copy(update={"ignore": []})
        return self.model_copy(update={"camera": camera, "analysis": analysis})

    def _as(self, camera: ListedCamera) -> "Config":
        config = _overlaid(self, camera)
        if folder := self.shared_folder:
            return config.model_copy(update={"state_dir": listed_camera_dir(folder, camera.device)})
        return config


def _overlaid(section: SectionT, changes: Section) -> SectionT:
    """`section`, with each key that was written in `changes`. A list is replaced whole."""
    update = {}
    for key in changes.model_fields_set:
        inherited = getattr(section, key)
        written = getattr(changes, key)
        update[key] = _overlaid(inherited, written) if isinstance(inherited, Section) else written
    return section.model_copy(update=update)


def _refuse_repeated_names(devices: list[Config]) -> None:
    # Each names a folder, and some file systems ignore the case of letters.
    names = [device.device.lower() for device in devices if device.device]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"cameras: two have the device name {name}; give each its own")


def _refuse_shared_local_cameras(devices: list[Config]) -> None:
    local = [device.source for device in devices if isinstance(device.source, LocalCamera)]
    for camera in local:
        if local.count(camera) > 1:
            raise ValueError(f"cameras: two have the source {camera}; it can be opened only once")
        if camera.kind == "auto" and len(local) > 1:
            raise ValueError("source: auto could take another's camera; name it, as with usb:0")
