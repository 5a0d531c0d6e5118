"""The distillation's part of a recipe. docs/recipes.md explains each key."""

from typing import Any

from pydantic import Field, JsonValue, field_validator

from mien.analysis.imaging.crop import SizePx, StandardizeBy, View
from mien.common.strict_toml import PathSetting, Section
from mien_export.recipes.data import DataRecipe
from mien_export.recipes.network import (
    NAME_PATTERN,
    Augmentation,
    NetworkRecipe,
    Phase,
    named_by_their_sections,
)

MOST_TEACHERS = 16


class TeacherRecipe(Section):
    name: str = Field(pattern=NAME_PATTERN)
    use: bool = True
    model: str
    model_arguments: dict[str, Any] = Field(default_factory=dict)
    weights: PathSetting | None = None
    size_px: SizePx
    epochs: int = Field(ge=1, le=10_000)
    learning_rate: float = Field(gt=0)
    first_layer_share: float = Field(default=1.0, gt=0, le=1)
    batch_size: int = Field(default=128, ge=2)
    credit: str | None = None
    terms: str | None = None

    def network(self, crop_px: int) -> NetworkRecipe:
        """How it is fine-tuned on crops of this size."""
        return NetworkRecipe(
            architecture="timm",
            input=View(size_px=crop_px, standardize_by="face"),
            phases=[Phase(kind="dense", epochs=self.epochs)],
            **self.model_dump(exclude={"use", "size_px", "epochs"}),
        )

    def identity(self) -> dict[str, JsonValue]:
        """What decides its weights, besides the faces."""
        return self.network(self.size_px).identity()


class StudentRecipe(Section):
    phases: list[Phase] = Field(min_length=1)
    learning_rate: float = Field(gt=0)
    batch_size: int = Field(default=512, ge=2)
    augmentation: Augmentation = "room"
    standardize_by: StandardizeBy = "face"

    def applied_to(self, network: NetworkRecipe) -> NetworkRecipe:
        """The network as it is distilled, and as it runs from then on."""
        view = network.input.model_copy(update={"standardize_by": self.standardize_by})
        changes = {
            "input": view,
            "phases": self.phases,
            "learning_rate": self.learning_rate,
            "batch_size": self.batch_size,
            "augmentation": self.augmentation,
            "plateau": None,
            "control": False,
        }
        return network.model_copy(update=changes)


class DistillationRecipe(Section):
    """With `use` left out, only FER's faces are distilled: the schedule is made for them."""

    use: bool | None = None
    teachers: dict[str, TeacherRecipe] = Field(min_length=1, max_length=MOST_TEACHERS)
    students: dict[str, StudentRecipe]
    path: PathSetting | None = None
    blends_a_face: int = Field(ge=0, le=100)
    class_balance: float = Field(ge=0, le=1)
    labels_share: float = Field(ge=0, le=1)
    temperature: float = Field(gt=0)
    features_weight: float = Field(ge=0)

    _name_teachers = field_validator("teachers", mode="before")(named_by_their_sections)

    @field_validator("teachers")
    @classmethod
    def _in_use(cls, teachers: dict[str, TeacherRecipe]) -> dict[str, TeacherRecipe]:
        in_use = {name: teacher for name, teacher in teachers.items() if teacher.use}
        if not in_use:
            raise ValueError("none is in use; to go without them, set distillation.use = false")
        return in_use

    def is_used_on(self, data: DataRecipe) -> bool:
        return data.kind in ("fer+", "fer2013") if self.use is None else self.use

    def teachers_identity(self) -> dict[str, JsonValue]:
        return {name: teacher.identity() for name, teacher in self.teachers.items()}

    def identity(self, student: str) -> dict[str, JsonValue]:
        """What decides one student's weights, besides the networks and the faces."""
        shared = self.model_dump(mode="json", exclude={"use", "path", "teachers", "students"})
        return shared | self.students[student].model_dump(mode="json", exclude_defaults=True)

    def pool_identity(self) -> dict[str, JsonValue]:
        """What decides the teachers' answers, besides the teachers and the faces."""
        return self.model_dump(include={"blends_a_face", "class_balance", "labels_share"})
