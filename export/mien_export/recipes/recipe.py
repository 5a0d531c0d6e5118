"""A recipe: what to train and how to compress it. docs/recipes.md explains each key."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, JsonValue, field_validator, model_validator

from mien.analysis.anxiety.windows import EXPRESSION_DIMENSIONS
from mien.analysis.expression.bovw import BovwSettings
from mien.analysis.imaging.crop import CropFormat
from mien.common.errors import MienError
from mien.common.strict_toml import PathSetting, Section, read_toml
from mien_export.recipes.cascade import CascadeRecipe
from mien_export.recipes.data import DataRecipe
from mien_export.recipes.network import NetworkRecipe

RECIPES = Path(__file__).parents[2] / "recipes"
BOVW = "bovw"
MAX_RECIPES_IN_A_CHAIN = 8
_PATH_KEYS = ("path", "weights", "model_file")
Table = dict[str, Any]


class BovwRecipe(BovwSettings):
    words: list[Annotated[int, Field(ge=2, le=100_000)]] = Field(min_length=1, max_length=4)

    @property
    def settings(self) -> BovwSettings:
        return BovwSettings(**self.model_dump(exclude={"words"}))


class FeaturesRecipe(Section):
    parts: list[str] = Field(min_length=1, max_length=16)
    flips: Literal["none", "bank", "average"]
    dimensions: int = Field(ge=EXPRESSION_DIMENSIONS, le=1024)


class RavdessRecipe(Section):
    use: bool = True
    path: PathSetting | None = None

    def folder(self, data: Path | None) -> Path:
        return self.path or (data or Path("DATA")) / "ravdess"


class CameraRecipe(Section):
    web_weight: float = Field(gt=0)
    neutral_weight: float = Field(gt=0)
    penalty: float = Field(gt=0)


class BankRecipe(Section):
    code_bytes: int = Field(ge=1, le=256)
    lists: int | None = Field(default=None, ge=1)


class ClassifierRecipe(Section):
    kind: Literal["local", "exact", "knn", "global"]
    neighbours: int = Field(ge=1, le=5000)
    scanned_rows: int = Field(ge=1)
    cost: float = Field(gt=0)
    class_balance: float = Field(ge=0, le=1)


class Budget(Section):
    min_mean_cosine: float = Field(ge=0, le=1)
    min_score_overlap: float = Field(ge=0, le=1)


class Recipe(Section):
    seed: int = Field(ge=0, lt=2**31)
    data: DataRecipe
    networks: dict[str, NetworkRecipe] = Field(default_factory=dict)
    bovw: BovwRecipe
    features: FeaturesRecipe
    ravdess: RavdessRecipe = RavdessRecipe()
    camera: CameraRecipe
    cascade: CascadeRecipe
    bank: BankRecipe
    classifier: ClassifierRecipe
    budget: Budget

    @field_validator("networks", mode="before")
    @classmethod
    def _named_by_their_sections(cls, networks: Any) -> Any:
        if not isinstance(networks, dict) or not all(
            isinstance(n, dict) for n in networks.values()
        ):
            raise ValueError("want a section for each, written [networks.NAME]")
        return {name: table | {"name": name} for name, table in networks.items()}

    @field_validator("features")
    @classmethod
    def _parts_are_spelt_like_sections(cls, features: FeaturesRecipe) -> FeaturesRecipe:
        parts = [name.strip().lower().replace("-", "_") for name in features.parts]
        return features.model_copy(update={"parts": parts})

    @model_validator(mode="after")
    def _parts_fit(self) -> "Recipe":
        known, parts = [*self._every_network(), BOVW], self.features.parts
        if len(set(known)) < len(known):
            raise ValueError(f"networks: {BOVW} and the controls' names are taken; use another")
        if unknown := [name for name in parts if name not in known]:
            raise ValueError(f"features.parts: no {unknown[0]!r}; there are {', '.join(known)}")
        if len(set(parts)) < len(parts):
            raise ValueError("features.parts: one is named twice")
        if self.features.dimensions % self.bank.code_bytes:
            raise ValueError("bank.code_bytes: must divide features.dimensions")
        return self

    def _every_network(self) -> dict[str, NetworkRecipe]:
        controls = [network.dense_control for network in self.networks.values() if network.control]
        return {network.name: network for network in (*controls, *self.networks.values())}

    @property
    def fused_networks(self) -> list[NetworkRecipe]:
        return [self._every_network()[name] for name in self.features.parts if name != BOVW]

    @property
    def trained_networks(self) -> list[NetworkRecipe]:
        """Those that are fused, then their dense controls."""
        controls = [network.dense_control for network in self.fused_networks if network.control]
        return [*{network.name: network for network in self.fused_networks + controls}.values()]

    @property
    def crop_format(self) -> CropFormat:
        """What the parts would like. A data set may have less to give."""
        views = [network.input for network in self.fused_networks]
        sizes = [view.size_px for view in views] + [self.bovw.size_px] * (
            BOVW in self.features.parts
        )
        colour = any(view.colour != "grey" for view in views)
        return CropFormat(size_px=self.data.size_px or max(sizes), colour=colour)

    def training_identity(self) -> dict[str, JsonValue]:
        """The part of a recipe that only `make train` can change, without this machine's paths."""
        return {
            "seed": self.seed,
            "data": self.data.model_dump(exclude={"path", "credit", "terms"}, exclude_none=True),
            "features": self.features.model_dump(),
            "networks": {network.name: network.identity() for network in self.trained_networks},
            "bovw": self.bovw.model_dump() if BOVW in self.features.parts else None,
            "camera": self.camera.model_dump() if self.ravdess.use else None,
            "cascade": self.cascade.model_dump() if self.ravdess.use else None,
        }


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


def _anchored(table: Table, folder: Path) -> Table:
    """A relative path counts from the file that holds it, also when another extends that."""
    return {
        key: _anchored(value, folder)
        if isinstance(value, dict) and key != "model_arguments"
        else folder.absolute() / Path(value).expanduser()
        if key in _PATH_KEYS and isinstance(value, str)
        else value
        for key, value in table.items()
    }


def _merged(base: Table, over: Table) -> Table:
    both = [key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)]
    return base | over | {key: _merged(base[key], over[key]) for key in both}


def _with_its_bases(table: Table, path: Path) -> Table:
    for _ in range(MAX_RECIPES_IN_A_CHAIN):
        if (name := table.pop("extends", None)) is None:
            return table
        path = _located(str(name), path.parent)
        table = _merged(_anchored(read_toml(path, _Unchecked).model_dump(), path.parent), table)
    raise MienError(f"extends: goes in a circle, or through over {MAX_RECIPES_IN_A_CHAIN} recipes")


def read_recipe(name_or_path: str) -> tuple[str, Recipe]:
    """A recipe's name and content, given a name from export/recipes or a TOML file's path."""
    path = _located(name_or_path, Path())
    return path.stem, read_toml(path, Recipe, lambda table: _with_its_bases(table, path))
