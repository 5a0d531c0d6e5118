"""The `[camera]` section of the config file. docs/configuration.md describes each key."""

from typing import Annotated, Literal

from pydantic import Field

from mien.common.strict_toml import IN_ANY_CASE, Section


class CameraConfig(Section):
    width: int = Field(default=640, ge=64, le=4096)
    height: int = Field(default=360, ge=64, le=4096)
    fps: float = Field(default=15.0, ge=1, le=120)
    rotate: Literal[0, 90, 180, 270] = 0
    flip: Annotated[Literal["none", "horizontal", "vertical"], IN_ANY_CASE] = "none"
