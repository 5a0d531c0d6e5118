"""What a user can set about the analysis. docs/configuration.md explains each key."""

from typing import Annotated

from pydantic import Field, field_validator

from mien.analysis.anxiety.policy import Sensitivity
from mien.common.limits import MAX_FACES
from mien.common.strict_toml import Section

_Share = Annotated[float, Field(ge=0, le=1)]


class Analysis(Section):
    sensitivity: Sensitivity = "normal"
    max_faces: int = Field(default=4, ge=1, le=MAX_FACES)
    min_face_px: int = Field(default=0, ge=0)
    ignore: list[list[_Share]] = Field(default_factory=list, max_length=32)

    @field_validator("sensitivity", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("ignore", mode="before")
    @classmethod
    def _are_zones(cls, zones: object) -> object:
        if not isinstance(zones, list) or any(
            not isinstance(z, list) or len(z) != 4 for z in zones
        ):
            raise ValueError("want [[left, top, width, height], …], in shares of the picture")
        return zones
