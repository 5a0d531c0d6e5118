"""export/trained: all that training learnt, as plain arrays, ready to be exported with no data.

Each recipe has a record, RECIPE.json. Arrays are named by their content, so recipes share them.
"""

import hashlib
import io
import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from pydantic import BaseModel, Field, JsonValue, ValidationError

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.bundle import arrays_of
from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.bovw import Vocabulary
from mien.analysis.expression.camera import CameraCorrection
from mien.analysis.expression.features import Projection
from mien.analysis.face.model_files import FACE_MODELS_VERSION
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.records.observation import FEATURES_VERSION
from mien.common.arrays import Arrays, Pixels
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.networks.history import History
from mien_export.recipes.recipe import Recipe
from mien_export.training.cascade.tuning import SwarmRecord

SHIPPED = Path(__file__).parents[2] / "trained"
Kind = TypeVar("Kind")
_FileName = Annotated[str, Field(pattern=r"^[\w.]+-[0-9a-f]{16}\.npz$")]


class NetworkRecord(BaseModel):
    """`key` covers the network's recipe, its data, and the weights that it started from."""

    key: str
    history: History


class Record(BaseModel):
    recipe: dict[str, JsonValue]
    labels: tuple[str, ...]
    crop_format: CropFormat
    networks: dict[str, NetworkRecord]
    swarm: SwarmRecord | None = None
    provenance: list[str]
    terms: str
    features_version: int = FEATURES_VERSION
    face_models: str = FACE_MODELS_VERSION
    files: dict[str, _FileName] = {}


@dataclass(frozen=True, eq=False)
class Weights:
    """`final` still has its zeroed channels. `last_dense` is empty if it would be the same."""

    final: Arrays
    last_dense: Arrays


@dataclass(frozen=True, eq=False)
class AveragedFaces:
    calibration: Pixels
    check: Pixels


@dataclass(frozen=True, eq=False)
class Trained:
    record: Record
    weights: dict[str, Weights]
    vocabulary: Vocabulary | None
    projection: Projection
    bank: WholeBank
    validation: WholeBank
    camera: CameraCorrection | None
    cascade: Cascade | None
    faces: AveragedFaces


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def records_in(folder: Path) -> dict[str, Record]:
    records = {}
    for path in sorted(folder.glob("*.json")):
        with suppress(ValidationError):  # the folder may hold other things
            records[path.stem] = Record.model_validate_json(path.read_bytes())
    return records


def write_trained(trained: Trained, name: str, folder: Path) -> None:
    """Every file is written aside first, and the record takes its place last."""
    groups = {
        role: arrays_of(part)
        for role, part in vars(trained).items()
        if part is not None and role not in ("record", "weights")
    }
    for network, weights in trained.weights.items():
        groups |= {
            f"{network}.{phase}": arrays for phase, arrays in vars(weights).items() if arrays
        }
    names, contents = {}, {}
    for role, arrays in groups.items():
        np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        names[role] = f"{role}-{_digest(buffer.getvalue())}.npz"
        contents[names[role]] = buffer.getvalue()
    text = trained.record.model_copy(update={"files": names}).model_dump_json(indent=1)
    # A list of numbers stays on one line.
    text = re.sub(r"\[\n[\s\d.,e-]+\]", lambda found: "".join(found[0].split()), text)
    earlier = records_in(folder).get(name)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for file_name, content in {f"{name}.json": f"{text}\n".encode(), **contents}.items():
            drafts.enter_context(replacing(folder / file_name)).write(content)
    in_use = {file for record in records_in(folder).values() for file in record.files.values()}
    for unused in set(earlier.files.values() if earlier else ()) - in_use:
        (folder / unused).unlink(missing_ok=True)


def _arrays(folder: Path, record: Record, role: str) -> Arrays:
    if role not in record.files:
        return {}
    path = folder / record.files[role]
    content = path.read_bytes() if path.is_file() else b""
    if not path.stem.endswith(_digest(content)):
        raise MienError(f"{path}: missing or damaged; restore it, or run `make train`")
    return dict(np.load(io.BytesIO(content)))


def read_weights(folder: Path, record: Record, network: str) -> Weights:
    return Weights(*(_arrays(folder, record, f"{network}.{s}") for s in ("final", "last_dense")))


def _record_for(recipe: Recipe, name: str, folder: Path) -> Record:
    """The recipe's own, or that of any other which differs only in what export does."""
    records, wanted = records_in(folder), recipe.training_identity()
    for record in filter(None, (records.get(name), *records.values())):
        if record.recipe == wanted:
            return record
    if name in records:
        section = next(key for key in wanted if wanted[key] != records[name].recipe.get(key))
        raise MienError(f"the recipe's {section} is not what was trained; run `make train` first")
    raise MienError(f"{folder}: holds no training of the recipe {name}; run `make train` first")


def read_trained(recipe: Recipe, name: str, folder: Path) -> Trained:
    record = _record_for(recipe, name, folder)
    if (record.features_version, record.face_models) != (FEATURES_VERSION, FACE_MODELS_VERSION):
        raise MienError(f"{folder}: trained on other features than this mien's; run `make train`")

    def part(kind: type[Kind], role: str) -> Kind:
        return kind(**_arrays(folder, record, role))

    def optional(kind: type[Kind], role: str) -> Kind | None:
        return part(kind, role) if role in record.files else None

    return Trained(
        record=record,
        weights={network: read_weights(folder, record, network) for network in record.networks},
        vocabulary=optional(Vocabulary, "vocabulary"),
        projection=part(Projection, "projection"),
        bank=part(WholeBank, "bank"),
        validation=part(WholeBank, "validation"),
        camera=optional(CameraCorrection, "camera"),
        cascade=optional(Cascade, "cascade"),
        faces=part(AveragedFaces, "faces"),
    )
