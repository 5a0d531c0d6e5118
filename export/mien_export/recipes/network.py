"""A network's part of a recipe. docs/recipes.md explains each key."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue, PlainSerializer, PlainValidator, model_validator

from mien.analysis.imaging.crop import View
from mien.common.errors import MienError
from mien.common.strict_toml import PathSetting, Section
from mien_export.common.cache import file_hash

Architecture = Literal["vgg", "vgg13", "vgg_f", "vgg_face", "timm", "own"]
_Block = Annotated[list[Annotated[int, Field(ge=1, le=2048)]], Field(min_length=1, max_length=8)]
_NEEDED: dict[Architecture, tuple[str, ...]] = {
    "vgg": ("blocks", "embedding"),
    "vgg13": (),
    "vgg_f": ("weights",),
    "vgg_face": ("weights",),
    "timm": ("model",),
    "own": ("model", "input", "terms"),
}


def _sparsity(value: object) -> float | str:
    if value == "scan" or (isinstance(value, int | float) and 0 <= value < 1):
        return value if isinstance(value, str) else float(value)
    raise ValueError('want a share from 0 to below 1, or "scan"')


class Phase(Section):
    kind: Literal["dense", "sparse", "channels"]
    epochs: int = Field(ge=1, le=10_000)
    sparsity: Annotated[float | str, PlainValidator(_sparsity), PlainSerializer(lambda v: v)] = 0.0
    restart: float | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def _sparse_phases_have_a_sparsity(self) -> "Phase":
        if (self.kind == "dense") != (self.sparsity == 0):
            raise ValueError(
                "give a sparsity to sparse and channels phases, and none to dense ones"
            )
        if self.kind == "channels" and self.sparsity == "scan":
            raise ValueError("the scan is for sparse phases; give channels a share")
        return self


class Plateau(Section):
    factor: float = Field(gt=0, lt=1)
    patience: int = Field(ge=0)
    lowest_rate: float = Field(default=0.0, ge=0)


class NetworkRecipe(Section):
    name: str = Field(pattern=r"^[a-z0-9][a-z0-9_]{0,39}$")
    architecture: Architecture
    input: View = View()
    blocks: list[_Block] | None = Field(default=None, min_length=1, max_length=5)
    embedding: int | None = Field(default=None, ge=1, le=4096)
    width: float = Field(default=1.0, gt=0, le=4)
    model: str | None = None
    model_file: PathSetting | None = None
    model_arguments: dict[str, JsonValue] = Field(default_factory=dict)
    stages: int = Field(default=4, ge=1, le=4)
    weights: PathSetting | None = None
    start_from: str | None = None
    credit: str | None = None
    terms: str | None = None

    phases: list[Phase] = Field(default_factory=list)
    optimizer: Literal["muon", "adamw", "sgd"] = "adamw"
    learning_rate: float = Field(default=1e-3, gt=0)
    plateau: Plateau | None = None
    batch_size: int = Field(default=64, ge=2)
    augmentation: Literal["camera", "flips"] = "camera"
    soft_labels: bool = True
    spared_layers: int = Field(default=1, ge=0)
    control: bool = False

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> "NetworkRecipe":
        for key in _NEEDED[self.architecture]:
            if key not in self.model_fields_set:
                raise ValueError(f"{self.name}: the architecture {self.architecture} needs {key}")
        has_weights = self.weights or self.start_from or self.architecture == "timm"
        if not (self.phases or has_weights):
            raise ValueError(f"{self.name}: give it weights, or phases to train it in")
        if self.blocks and not self.input.size_px >> len(self.blocks):
            raise ValueError(f"{self.name}: too many blocks for its input's size")
        if self.control and not self.dsd_epochs:
            raise ValueError(f"{self.name}: a control needs a dense phase to compare with")
        return self

    @property
    def dsd_epochs(self) -> int:
        """Up to the end of the last dense phase."""
        last = max((i for i, phase in enumerate(self.phases) if phase.kind == "dense"), default=-1)
        return sum(phase.epochs for phase in self.phases[: last + 1])

    @property
    def dense_control(self) -> "NetworkRecipe":
        phases = [Phase(kind="dense", epochs=self.dsd_epochs)]
        return self.model_copy(
            update={"name": f"{self.name}_dense", "phases": phases, "control": False}
        )

    def identity(self) -> dict[str, JsonValue]:
        """What decides the weights. Files count by their content."""
        files = {"weights": self.weights, "model_file": self.model_file}
        ignored = {"name", "credit", "terms", "control", *files}
        settings = self.model_dump(mode="json", exclude=ignored, exclude_defaults=True)
        for key, path in files.items():
            if path and not path.is_file():
                raise MienError(f"{path}: no such file; check networks.{self.name}.{key}")
        return settings | {key: file_hash(path) for key, path in files.items() if path}
