"""The data's part of a recipe. docs/recipes.md explains each key."""

from typing import Literal

from pydantic import Field

from mien.analysis.imaging.crop import SizePx
from mien.common.strict_toml import PathSetting, Section
from mien_export.common.cache import key_of

# The bank keeps a label in one byte.
MAX_LABELS = 255
Kind = Literal["fer+", "fer2013", "affectnet7", "affectnet8", "folder"]


class DataRecipe(Section):
    kind: Kind
    path: PathSetting | None = None
    labels: list[str] | None = Field(default=None, min_length=2, max_length=MAX_LABELS)
    cropped: bool | None = None
    size_px: SizePx | None = None
    most_a_class: int | None = Field(default=None, ge=1)
    credit: str | None = None
    terms: str | None = None

    @property
    def folder_key(self) -> str | None:
        """Tells one user's folder from another, and keeps the path itself out of a training."""
        return key_of(str(self.path.resolve())) if self.path and self.kind == "folder" else None
