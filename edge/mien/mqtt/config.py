"""The `[mqtt]` section of the config file. docs/configuration.md describes each key."""

from typing import Annotated

from pydantic import Field, PlainValidator

from mien.common.address import Address, parse_broker
from mien.common.commands import COMMAND_NAMES, CommandName
from mien.common.strict_toml import IN_ANY_CASE, PathSetting, Section, as_text


def _broker(value: object) -> Address:
    return parse_broker(as_text(value))


class MqttConfig(Section):
    broker: Annotated[Address | None, PlainValidator(_broker)] = None
    username: str | None = Field(default=None, repr=False)
    password: str | None = Field(default=None, repr=False)
    ca_file: PathSetting | None = None
    cert_file: PathSetting | None = None
    key_file: PathSetting | None = None
    state: bool = True
    state_interval_s: float = Field(default=1.0, ge=0.05, le=3600)
    health_interval_s: float = Field(default=10.0, ge=0.5, le=3600)
    home_assistant: bool = True
    commands: list[Annotated[CommandName, IN_ANY_CASE]] = Field(default=list(COMMAND_NAMES))
