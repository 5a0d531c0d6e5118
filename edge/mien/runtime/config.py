"""The config file as a whole. docs/configuration.md describes each key."""

from pathlib import Path
from typing import Annotated

from pydantic import PlainValidator, ValidationInfo

from mien.analysis.settings import Analysis
from mien.capture.config import CameraConfig
from mien.capture.source import LocalCamera, Source, parse_source
from mien.common.strict_toml import PathSetting, Section, as_text, as_text_or_digits
from mien.mqtt.config import MqttConfig
from mien.runtime.names import parse_device_name
from mien.web.config import ServerConfig, ViewConfig


def _device(value: object) -> str:
    return parse_device_name(as_text(value))


def _source(value: object, info: ValidationInfo) -> Source:
    source = parse_source(as_text_or_digits(value))
    if isinstance(source, Path):
        return Path(info.context or "") / source
    return source


class Config(Section):
    device: Annotated[str | None, PlainValidator(_device)] = None
    source: Annotated[Source, PlainValidator(_source)] = LocalCamera("auto")
    bundle: PathSetting | None = None
    state_dir: PathSetting | None = None
    examples: PathSetting | None = None
    camera: CameraConfig = CameraConfig()
    analysis: Analysis = Analysis()
    mqtt: MqttConfig = MqttConfig()
    view: ViewConfig = ViewConfig()
    metrics: ServerConfig = ServerConfig()
