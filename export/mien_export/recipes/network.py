"""A network's part of a recipe. docs/recipes.md explains each key."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from mien.analysis.imaging.crop import View
from mien.common.errors import MienError
from mien.common.strict_toml import PathSetting, Section
from mien_export.common.cache import file_hash
from mien_export.common.onnx_files import outside_weights

Architecture = Literal["vgg", "vgg13", "vgg_f", "vgg_face", "timm", "own", "onnx", "tflite"]
Augmentation = Literal["flips", "camera", "room", "some_rooms"]
NAME_PATTERN = r"^[a-z0-9][a-z0-9_]{0,39}$"
_Block = Annotated[list[Annotated[int, Field(ge=1, le=2048)]], Field(min_length=1, max_length=8)]
_NEEDED_KEYS: dict[Architecture, tuple[str, ...]] = {
    "vgg": ("blocks", "embedding"),
    "vgg13": (),
    "vgg_f": ("weights",),
    "vgg_face": ("weights",),
    "timm": ("model",),
    "own": ("model", "input", "terms"),
    "onnx": ("weights", "input", "terms"),
    "tflite": ("weights", "input", "terms"),
}
_FILE_FORMATS = ("onnx", "tflite")
_FILE_KEYS = ("weights", "model_file")


def _share_or_scan(value: object) -> float | str:
    if value == "scan":
        return "scan"
    if isinstance(value, int | float) and 0 <= value < 1:
        return float(value)
    raise ValueError('want a share from 0 to below 1, or "scan"')


def _as_a_section_is_spelt(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def named_by_their_sections(tables: Any) -> Any:
    """Gives each table its section's name as its `name`."""
    is_table = isinstance(tables, dict)
    if not is_table or not all(isinstance(table, dict) for table in tables.values()):
        raise ValueError("want a section for each, with its name after a dot")
    return {name: table | {"name": name} for name, table in tables.items()}


PartName = Annotated[str, AfterValidator(_as_a_section_is_spelt)]
# A plain union would give one error for each of its members.
_Sparsity = Annotated[
    float | str, PlainValidator(_share_or_scan), PlainSerializer(lambda sparsity: sparsity)
]


class Phase(Section):
    kind: Literal["dense", "sparse", "channels"]
    epochs: int = Field(ge=1, le=10_000)
    sparsity: _Sparsity = 0.0
    restart: float | None = Field(default=None, gt=0)
    augmentation: Augmentation | None = None
    blends: bool = True

    @model_validator(mode="after")
    def _sparse_phases_have_a_sparsity(self) -> "Phase":
        needs_sparsity = self.kind != "dense"
        has_sparsity = self.sparsity != 0
        if needs_sparsity != has_sparsity:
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
    name: str = Field(pattern=NAME_PATTERN)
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
    embedding_tensor: str | None = None
    start_from: str | None = None
    start_distilled: bool = False
    credit: str | None = None
    terms: str | None = None

    phases: list[Phase] = Field(default_factory=list)
    optimizer: Literal["muon", "adamw", "sgd"] = "adamw"
    learning_rate: float = Field(default=1e-3, gt=0)
    first_layer_share: float = Field(default=1.0, gt=0, le=1)
    plateau: Plateau | None = None
    batch_size: int = Field(default=64, ge=2)
    augmentation: Augmentation = "camera"
    soft_labels: bool = True
    spared_layers: int = Field(default=1, ge=0)
    control: bool = False

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> "NetworkRecipe":
        for key in _NEEDED_KEYS[self.architecture]:
            if key not in self.model_fields_set:
                raise ValueError(f"{self.name}: the architecture {self.architecture} needs {key}")
        has_weights = self.weights or self.start_from or self.architecture == "timm"
        if not has_weights and not self.phases:
            raise ValueError(f"{self.name}: give it weights, or phases to train it in")
        if self.start_distilled and not self.start_from:
            raise ValueError(f"{self.name}: start_distilled needs start_from")
        if self.blocks and self.input.size_px < 2 ** len(self.blocks):
            raise ValueError(f"{self.name}: too many blocks for its input's size")
        if self.control and self.dsd_epochs == 0:
            raise ValueError(f"{self.name}: a control needs a dense phase to compare with")
        return self

    @model_validator(mode="after")
    def _suits_its_file(self) -> "NetworkRecipe":
        file_format = self.weights.suffix.lower().lstrip(".") if self.weights else None
        if file_format in _FILE_FORMATS and file_format != self.architecture:
            raise ValueError(f'{self.name}: for that file, write architecture = "{file_format}"')
        if self.architecture not in _FILE_FORMATS:
            if self.embedding_tensor:
                raise ValueError(f"{self.name}: embedding_tensor is for onnx and tflite networks")
            return self
        # A file does not say how its pixels were scaled, and a wrong guess would go unnoticed.
        if self.input.mean is None and "standardize_by" not in self.input.model_fields_set:
            raise ValueError(
                f"{self.name}: give input.mean and input.std as the network was trained with them,"
                " or input.standardize_by"
            )
        if not self.can_learn and (self.phases or self.start_from):
            raise ValueError(
                f"{self.name}: a tflite network cannot be trained or pruned; give it no phases and"
                " no start_from, or give the network as ONNX"
            )
        return self

    @property
    def can_learn(self) -> bool:
        return self.architecture != "tflite"

    @property
    def is_the_users(self) -> bool:
        return self.architecture in ("own", *_FILE_FORMATS)

    @property
    def is_pruned(self) -> bool:
        return any(phase.kind == "channels" for phase in self.phases)

    @property
    def dsd_epochs(self) -> int:
        """The epochs up to the end of the last dense phase."""
        epochs = 0
        until_last_dense = 0
        for phase in self.phases:
            epochs += phase.epochs
            if phase.kind == "dense":
                until_last_dense = epochs
        return until_last_dense

    @property
    def dense_control(self) -> "NetworkRecipe":
        """The same network, trained for as long as its DSD takes but never made sparse."""
        phases = [Phase(kind="dense", epochs=self.dsd_epochs)]
        return self.model_copy(
            update={"name": f"{self.name}_dense", "phases": phases, "control": False}
        )

    def file(self, key: str) -> Path:
        """The one that `weights` or `model_file` names. Raises MienError if it is not there."""
        path: Path | None = getattr(self, key)
        if path is None or not path.is_file():
            raise MienError(f"{path}: no such file; check networks.{self.name}.{key}")
        return path

    def identity(self) -> dict[str, JsonValue]:
        """What decides the weights. Files count by their content."""
        ignored = {"name", "credit", "terms", "control", *_FILE_KEYS}
        identity = self.model_dump(mode="json", exclude=ignored, exclude_defaults=True)
        for key in _FILE_KEYS:
            if getattr(self, key):
                identity[key] = file_hash(self.file(key))
        if self.architecture == "onnx":
            identity["outside_weights"] = [*map(file_hash, outside_weights(self.file("weights")))]
        return identity
