"""What a user can set about the analysis. docs/configuration.md explains each key."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError, field_validator

from mien.common.control import Sensitivity
from mien.common.errors import MienError
from mien.common.key_errors import explain_key_error
from mien.common.limits import MAX_FACES
from mien.common.strict_toml import IN_ANY_CASE, Section


def _share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("want shares of the picture, from 0 to 1, not pixels or percent")
    return value


_Share = Annotated[float, AfterValidator(_share)]


class Analysis(Section):
    sensitivity: Annotated[Sensitivity, IN_ANY_CASE] = "normal"
    max_faces: int = Field(default=4, ge=1, le=MAX_FACES)
    min_face_px: int = Field(default=0, ge=0)
    ignore: list[list[_Share]] = Field(default_factory=list, max_length=32)

    @field_validator("ignore", mode="before")
    @classmethod
    def _are_zones(cls, zones: object) -> object:
        if isinstance(zones, list) and all(_is_zone(zone) for zone in zones):
            return zones
        raise ValueError("want [[left, top, width, height], …], in shares of the picture")


class AnalysisFromPython(Analysis):
    """This is `mien.Analysis`: the keys of `[analysis]`, given as keywords."""

    def __init__(self, **keys: Any) -> None:
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise MienError(explain_key_error(error, Analysis)) from None


def _is_zone(zone: object) -> bool:
    return isinstance(zone, list) and len(zone) == 4
