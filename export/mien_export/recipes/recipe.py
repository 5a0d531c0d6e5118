"""A recipe: what to train and how to compress it. docs/recipes.md explains each key."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, JsonValue, field_validator, model_validator

from mien.analysis.anxiety.features import EXPRESSION_DIMENSIONS
from mien.analysis.expression.bovw import BovwSettings
from mien.analysis.imaging.crop import CropFormat
from mien.common.errors import MienError
from mien.common.strict_toml import PathSetting, Section, read_toml
from mien_export.recipes.cascade import CameraRecipe, CascadeRecipe
from mien_export.recipes.data import DataRecipe
from mien_export.recipes.distillation import DistillationRecipe
from mien_export.recipes.face_models import FaceModelsRecipe
from mien_export.recipes.network import NetworkRecipe, PartName, named_by_their_sections

RECIPES = Path(__file__).parents[2] / "recipes"
BOVW = "bovw"
MAX_RECIPES_IN_A_CHAIN = 8
_PATH_KEYS = ("path", "weights", "model_file")
Table = dict[str, Any]
Flips = Literal["none", "bank", "average"]


class BovwRecipe(BovwSettings):
    words: list[Annotated[int, Field(ge=2, le=100_000)]] = Field(min_length=1, max_length=4)

    @property
    def settings(self) -> BovwSettings:
        return BovwSettings(**self.model_dump(exclude={"words"}))


class FeaturesRecipe(Section):
    parts: list[PartName] = Field(min_length=1, max_length=16)
    flips: Flips
    dimensions: int = Field(ge=EXPRESSION_DIMENSIONS, le=1024)
    in_float: list[PartName] = Field(default_factory=list)


class RavdessRecipe(Section):
    use: bool = True
    path: PathSetting | None = None

    def folder(self, data: Path | None) -> Path:
        return self.path or (data or Path("DATA")) / "ravdess"


class BankRecipe(Section):
    code_bytes: int = Field(ge=1, le=256)
    lists: int | None = Field(default=None, ge=1)


class ClassifierRecipe(Section):
    kind: Literal["local", "exact", "knn", "global"]
    neighbours: int = Field(ge=1, le=5000)
    scanned_rows: int = Field(ge=1)
    cost: float = Field(gt=0)
    class_balance: float = Field(ge=0, le=1)

    @property
    def compresses_the_bank(self) -> bool:
        return self.kind in ("local", "knn")


class Budget(Section):
    min_mean_cosine: float = Field(ge=0, le=1)
    min_score_overlap: float = Field(ge=0, le=1)


class Recipe(Section):
    seed: int = Field(ge=0, lt=2**31)
    data: DataRecipe
    networks: dict[str, NetworkRecipe] = Field(default_factory=dict)
    distillation: DistillationRecipe | None = None
    bovw: BovwRecipe
    features: FeaturesRecipe
    face_models: FaceModelsRecipe | None = None
    ravdess: RavdessRecipe = RavdessRecipe()
    camera: CameraRecipe
    cascade: CascadeRecipe
    bank: BankRecipe
    classifier: ClassifierRecipe
    budget: Budget

    _name_networks = field_validator("networks", mode="before")(named_by_their_sections)

    @model_validator(mode="after")
    def _names_are_known(self) -> "Recipe":
        networks = [network.name for network in _with_controls(self.networks.values())]
        parts = [*networks, BOVW]
        if len(set(parts)) < len(parts):
            raise ValueError(f"networks: {BOVW} and the controls' names are taken; use another")
        _check_names("features.parts", self.features.parts, parts)
        _check_names("features.in_float", self.features.in_float, networks)
        if self.distillation:
            _check_names("distillation.students", list(self.distillation.students), networks)
        return self

    @model_validator(mode="after")
    def _students_can_learn(self) -> "Recipe":
        for name, student in self.students.items():
            if not student.can_learn:
                raise ValueError(f"distillation.students.{name}: a tflite network cannot learn")
        return self

    @model_validator(mode="after")
    def _face_models_have_faces(self) -> "Recipe":
        if self.face_models and self.ravdess.use:
            raise ValueError(
                "face_models: set ravdess.use = false, and learn the alerts with `make cascade`"
            )
        if self.face_models and not self.face_models.path and self.data.kind != "folder":
            raise ValueError("face_models.path: missing; name a folder of photos or clips")
        return self

    @model_validator(mode="after")
    def _codes_divide_the_features(self) -> "Recipe":
        if self.features.dimensions % self.bank.code_bytes:
            raise ValueError("bank.code_bytes: must divide features.dimensions")
        return self

    def _named(self, names: Iterable[str]) -> list[NetworkRecipe]:
        by_name = {network.name: network for network in _with_controls(self.networks.values())}
        return [by_name[name] for name in names]

    @property
    def uses_bovw(self) -> bool:
        return BOVW in self.features.parts

    @property
    def fused_networks(self) -> list[NetworkRecipe]:
        """The bundle's networks, as they are before any distillation."""
        return self._named(name for name in self.features.parts if name != BOVW)

    @property
    def students(self) -> dict[str, NetworkRecipe]:
        """The fused networks that are distilled, as they are from then on."""
        if self.distillation is None or not self.distillation.is_used_on(self.data):
            return {}
        return {
            network.name: self.distillation.students[network.name].applied_to(network)
            for network in self.fused_networks
            if network.name in self.distillation.students
        }

    @property
    def teachers(self) -> list[NetworkRecipe]:
        """Without students there are none."""
        if self.distillation is None or not self.students:
            return []
        crop_px = self.crop_format.size_px
        return [teacher.network(crop_px) for teacher in self.distillation.teachers.values()]

    @property
    def trained_networks(self) -> list[NetworkRecipe]:
        """Those that are fused, and their dense controls."""
        return _without_repeats(_with_controls(self.fused_networks))

    @property
    def crop_format(self) -> CropFormat:
        """What the parts would like. A data set may have less to give."""
        views = [network.input for network in self.fused_networks]
        sizes_px = [view.size_px for view in views]
        if self.uses_bovw:
            sizes_px.append(self.bovw.size_px)
        in_colour = any(view.colour != "grey" for view in views)
        return CropFormat(size_px=self.data.size_px or max(sizes_px), colour=in_colour)

    def training_identity(self) -> dict[str, JsonValue]:
        """The part of a recipe that only `make train` can change, without this machine's paths."""
        return {
            "seed": self.seed,
            "data": self.data.model_dump(exclude={"path", "credit", "terms"}, exclude_none=True),
            "features": self.features.model_dump(exclude_defaults=True),
            "networks": _identities(self.trained_networks),
            "distillation": self._distillation_identity(),
            "bovw": self.bovw.model_dump() if self.uses_bovw else None,
            "face_models": self._face_models_identity(),
            "camera": self._for_the_clips(self.camera),
            "cascade": self._for_the_clips(self.cascade),
        }

    def _face_models_identity(self) -> JsonValue:
        if self.face_models is None:
            return None
        return self.face_models.model_dump(exclude={"path", "credit", "terms"})

    def _for_the_clips(self, section: Section) -> JsonValue:
        """A key at its default is left out, so that a new key does not outdate a training."""
        return section.model_dump(exclude_defaults=True) if self.ravdess.use else None

    def _distillation_identity(self) -> JsonValue:
        if self.distillation is None or not self.students:
            return None
        return {
            "teachers": self.distillation.teachers_identity(),
            "students": {name: self.distillation.identity(name) for name in self.students},
        }


def _with_controls(networks: Collection[NetworkRecipe]) -> list[NetworkRecipe]:
    return [*networks, *(network.dense_control for network in networks if network.control)]


def _without_repeats(networks: Iterable[NetworkRecipe]) -> list[NetworkRecipe]:
    return list({network.name: network for network in networks}.values())


def _identities(networks: Iterable[NetworkRecipe]) -> dict[str, JsonValue]:
    return {network.name: network.identity() for network in networks}


def _check_names(key: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{key}: no {name!r}; there are {', '.join(known)}")
    if len(set(names)) < len(names):
        raise ValueError(f"{key}: one is named twice")


class _Unchecked(Section):
    model_config = ConfigDict(extra="allow")
    extends: str | None = None


def _located(name_or_path: str, beside: Path) -> Path:
    if name_or_path.lower().endswith(".toml"):
        return beside / Path(name_or_path).expanduser()
    known = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    if name_or_path.lower() not in known:
        raise MienError(
            f"no recipe {name_or_path!r}; give a .toml file, or one of: {', '.join(known)}"
        )
    return known[name_or_path.lower()]


def _with_absolute_paths(table: Table, folder: Path) -> Table:
    """A relative path counts from the file that holds it, also when another extends that."""
    anchored = dict(table)
    for key, value in table.items():
        if key in _PATH_KEYS and isinstance(value, str):
            anchored[key] = folder.absolute() / Path(value).expanduser()
        elif key != "model_arguments" and isinstance(value, dict):
            anchored[key] = _with_absolute_paths(value, folder)
    return anchored


def _merged(base: Table, changes: Table) -> Table:
    merged = base | changes
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merged(base[key], value)
    return merged


def _with_its_bases(table: Table, path: Path) -> Table:
    for _ in range(MAX_RECIPES_IN_A_CHAIN):
        base_name = table.pop("extends", None)
        if base_name is None:
            return table
        path = _located(str(base_name), path.parent)
        base = read_toml(path, _Unchecked).model_dump()
        table = _merged(_with_absolute_paths(base, path.parent), table)
    raise MienError(f"extends: goes in a circle, or through over {MAX_RECIPES_IN_A_CHAIN} recipes")


def read_recipe(name_or_path: str) -> tuple[str, Recipe]:
    """A recipe's name and content, given a name from export/recipes or a TOML file's path."""
    path = _located(name_or_path, Path())
    return path.stem, read_toml(path, Recipe, lambda table: _with_its_bases(table, path))
