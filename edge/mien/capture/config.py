"""The `[camera]` section of the config file. docs/configuration.md describes each key."""

from typing import Annotated, Literal

from pydantic import Field

from mien.common.strict_toml import IN_ANY_CASE, Section

VGA_WIDTH_PX = 640
VGA_HEIGHT_PX = 480
WIDESCREEN = 16 / 9


class CameraConfig(Section):
    width: int | None = Field(default=None, ge=64, le=4096)
    height: int | None = Field(default=None, ge=64, le=4096)
    fps: float = Field(default=15.0, ge=1, le=120)
    rotate: Literal[0, 90, 180, 270] = 0
    flip: Annotated[Literal["none", "horizontal", "vertical"], IN_ANY_CASE] = "none"

    @property
    def width_px(self) -> int:
        if self.width:
            return self.width
        if self.height and self.height > VGA_HEIGHT_PX:
            return round(self.height * WIDESCREEN)
        return VGA_WIDTH_PX

    @property
    def height_px(self) -> int:
        """It follows the width: a USB camera takes its nearest mode, so one side alone is lost."""
        return self.height or round(self.width_px / WIDESCREEN)
