"""The face models' part of a recipe. docs/terms.md explains each key."""

from pydantic import Field, model_validator

from mien.common.strict_toml import PathSetting, Section


class FaceModelsRecipe(Section):
    resting: str
    sample: str
    path: PathSetting | None = None
    credit: str | None = None
    terms: str | None = None
    effort: float = Field(default=1.0, ge=0.001, le=10)

    @model_validator(mode="after")
    def _another_folder_has_terms(self) -> "FaceModelsRecipe":
        if self.path and not self.terms:
            raise ValueError("terms: missing; say what the faces in that path may be used for")
        return self
