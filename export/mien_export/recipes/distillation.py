"""The distillation's part of a recipe. docs/recipes.md explains each key."""

from pydantic import Field, JsonValue

from mien.analysis.imaging.crop import StandardizeBy
from mien.common.strict_toml import PathSetting, Section
from mien_export.recipes.network import Augmentation, NetworkRecipe, PartName, Phase


class StudentRecipe(Section):
    phases: list[Phase] = Field(min_length=1)
    learning_rate: float = Field(gt=0)
    augmentation: Augmentation = "room"
    standardize_by: StandardizeBy = "face"

    def applied_to(self, network: NetworkRecipe) -> NetworkRecipe:
        """The network as it is distilled, and as it runs from then on."""
        view = network.input.model_copy(update={"standardize_by": self.standardize_by})
        changes = {
            "input": view,
            "phases": self.phases,
            "learning_rate": self.learning_rate,
            "augmentation": self.augmentation,
            "plateau": None,
            "control": False,
        }
        return network.model_copy(update=changes)


class DistillationRecipe(Section):
    use: bool = True
    teachers: list[PartName] = Field(min_length=1, max_length=16)
    students: dict[str, StudentRecipe]
    path: PathSetting | None = None
    blends_a_face: int = Field(ge=0, le=100)
    class_balance: float = Field(ge=0, le=1)
    labels_share: float = Field(ge=0, le=1)
    features_weight: float = Field(ge=0)

    def identity(self, student: str) -> dict[str, JsonValue]:
        """What decides one student's weights, besides the networks and the faces."""
        shared = self.model_dump(mode="json", exclude={"use", "path", "teachers", "students"})
        return shared | self.students[student].model_dump(mode="json", exclude_defaults=True)

    def pool_identity(self) -> dict[str, JsonValue]:
        """What decides the teachers' answers, besides the teachers and the faces."""
        return self.model_dump(include={"blends_a_face", "class_balance", "labels_share"})
