"""export/trained: all that training learnt, as plain arrays, ready to be exported with no data.

Each recipe has a record, RECIPE.json. Arrays are named by their content, so recipes share them.
"""

import hashlib
import io
import logging
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from pydantic import BaseModel, Field, JsonValue, ValidationError

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.migration import cascade_from
from mien.analysis.bundle import arrays_of
from mien.analysis.expression.bank import WholeBank
from mien.analysis.expression.bovw import Vocabulary
from mien.analysis.expression.camera import CameraCorrection
from mien.analysis.expression.features import Projection
from mien.analysis.face.learnt import LearntFiles
from mien.analysis.face.model_files import FACE_MODELS_VERSION
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.records.observation import FEATURES_VERSION
from mien.common.arrays import Arrays, Pixels
from mien.common.errors import MienError
from mien_export.common.files import write_together
from mien_export.networks.history import History
from mien_export.recipes.recipe import Recipe

log = logging.getLogger(__name__)
SHIPPED = Path(__file__).parents[2] / "trained"
Kind = TypeVar("Kind")
_FileName = Annotated[str, Field(pattern=r"^[\w.]+-[0-9a-f]{16}\.npz$")]
_LIST_OF_NUMBERS = re.compile(r"\[\n[\s\d.,e-]+\]")
_STEPS_IN_A_UNIT = 127


class SwarmRecord(BaseModel):
    """`history` has the best and the mean fitness after each iteration."""

    fitness: str
    history: list[tuple[float, float]]
    cost: float
    sigma: float
    left_out: list[str]


class DistillationRecord(BaseModel):
    """`key` covers the student and its teachers, and `photos_key` the unlabelled photos."""

    key: str
    photos_key: str | None
    history: History


class NetworkRecord(BaseModel):
    """`key` covers the network's recipe, its data, and the weights that it started from."""

    key: str
    history: History
    distillation: DistillationRecord | None = None


class Record(BaseModel):
    """`recipe` is a recipe's training identity, and `files` has a file's name for each role.

    `against_int8` has the reason for each network that the bank was embedded with as it is.
    `folder_key` is a hash of the path of the user's faces, if the recipe has one.
    """

    recipe: dict[str, JsonValue]
    labels: tuple[str, ...]
    crop_format: CropFormat
    networks: dict[str, NetworkRecord]
    folder_key: str | None = None
    against_int8: dict[str, str] = {}
    swarm: SwarmRecord | None = None
    provenance: list[str]
    terms: str
    features_version: int = FEATURES_VERSION
    face_models: str = FACE_MODELS_VERSION
    files: dict[str, _FileName] = {}

    @property
    def is_from_the_first_release(self) -> bool:
        """Such a training is exported as it is, with the correction and cascade that it has."""
        return "distillation" not in self.recipe


@dataclass(frozen=True, eq=False)
class Weights:
    """A network after each stage that it went through; the others are empty.

    `final` is the end of its own phases, and `last_dense` the end of the last dense one before
    that. Zeroed channels are still in.
    """

    final: Arrays
    last_dense: Arrays
    distilled: Arrays


@dataclass(frozen=True, eq=False)
class AveragedFaces:
    calibration: Pixels
    check: Pixels


def _files_as_arrays(contents: dict[str, bytes]) -> Arrays:
    return {name: np.frombuffer(content, np.uint8) for name, content in contents.items()}


def _files_from(arrays: Arrays) -> dict[str, bytes]:
    return {name: array.tobytes() for name, array in arrays.items()}


@dataclass(frozen=True, eq=False)
class OwnFiles:
    """The face models and the sample clip that were learnt from a user's faces."""

    face: LearntFiles
    sample: bytes

    def as_arrays(self) -> Arrays:
        return _files_as_arrays(vars(self.face) | {"sample": self.sample})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "OwnFiles":
        contents = _files_from(arrays)
        sample = contents.pop("sample")
        return cls(LearntFiles(**contents), sample)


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
    int8_files: dict[str, bytes] = field(default_factory=dict)
    own_files: OwnFiles | None = None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def records_in(folder: Path) -> dict[str, Record]:
    records = {}
    for path in sorted(folder.glob("*.json")):
        with suppress(ValidationError):  # the folder may hold other things
            records[path.stem] = Record.model_validate_json(path.read_bytes())
    return records


def _in_whole_steps(bank: WholeBank) -> Arrays:
    """Features have unit length, so bytes hold them far more finely than PQ does."""
    steps = np.rint(bank.features.astype(np.float32) * _STEPS_IN_A_UNIT)
    # One dimension after the other compresses better than one face after the other.
    return {"features": np.asfortranarray(steps, np.int8), "labels": bank.labels}


def _bank_from(arrays: Arrays) -> WholeBank:
    features = arrays["features"]
    if features.dtype == np.int8:
        features = np.ascontiguousarray(features / _STEPS_IN_A_UNIT, np.float16)
    return WholeBank(features, arrays["labels"])


def _arrays_by_role(trained: Trained) -> dict[str, Arrays]:
    roles = {}
    for role, part in vars(trained).items():
        if isinstance(part, WholeBank):
            roles[role] = _in_whole_steps(part)
        elif isinstance(part, OwnFiles):
            roles[role] = part.as_arrays()
        elif part is not None and role not in ("record", "weights", "int8_files"):
            roles[role] = arrays_of(part)
    for network, tflite in trained.int8_files.items():
        roles[f"{network}.int8"] = _files_as_arrays({"tflite": tflite})
    for network, weights in trained.weights.items():
        for stage, arrays in vars(weights).items():
            if arrays:
                roles[f"{network}.{stage}"] = arrays
    return roles


def _as_npz(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _as_json(record: Record) -> bytes:
    text = record.model_dump_json(indent=1)
    text = _LIST_OF_NUMBERS.sub(lambda found: "".join(found[0].split()), text)  # on one line
    return f"{text}\n".encode()


def write_trained(trained: Trained, name: str, folder: Path) -> None:
    """Also removes the files that only this recipe's earlier training used."""
    file_names = {}
    contents = {}
    for role, arrays in _arrays_by_role(trained).items():
        content = _as_npz(arrays)
        file_names[role] = f"{role}-{_digest(content)}.npz"
        contents[file_names[role]] = content
    # Last, so that no record ever names a file that is not there.
    contents[f"{name}.json"] = _as_json(trained.record.model_copy(update={"files": file_names}))
    earlier = records_in(folder).get(name)
    write_together(folder, contents)
    if earlier:
        in_use = {file for record in records_in(folder).values() for file in record.files.values()}
        for unused in set(earlier.files.values()) - in_use:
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
    return Weights(
        final=_arrays(folder, record, f"{network}.final"),
        last_dense=_arrays(folder, record, f"{network}.last_dense"),
        distilled=_arrays(folder, record, f"{network}.distilled"),
    )


def _int8_files(folder: Path, record: Record) -> dict[str, bytes]:
    return {
        role.removesuffix(".int8"): _arrays(folder, record, role)["tflite"].tobytes()
        for role in record.files
        if role.endswith(".int8")
    }


def _differing_sections(record: Record, recipe: Recipe) -> list[str]:
    wanted = recipe.training_identity()
    sections = {"face_models": None} | record.recipe
    differing = [key for key, trained in sections.items() if wanted.get(key) != trained]
    if record.is_from_the_first_release:
        # The values that its recipe inherits there have changed since, through no act of the user.
        return [key for key in differing if key not in ("camera", "cascade")]
    return differing


def _record_for(recipe: Recipe, name: str, folder: Path) -> Record:
    """The recipe's own, or that of any other which differs only in what export does."""
    records = records_in(folder)
    own = records.get(name)
    if own and not _differing_sections(own, recipe):
        if own.folder_key not in (None, recipe.data.folder_key):
            log.warning("data.path has changed; unless its faces only moved, run `make train`")
        return own
    for record in records.values():
        has_same_faces = record.folder_key in (None, recipe.data.folder_key)
        if has_same_faces and not _differing_sections(record, recipe):
            return record
    if own is None:
        raise MienError(f"{folder}: holds no training of the recipe {name}; run `make train` first")
    section = _differing_sections(own, recipe)[0]
    raise MienError(f"the recipe's {section} is not what was trained; run `make train` first")


def read_trained(recipe: Recipe, name: str, folder: Path) -> Trained:
    record = _record_for(recipe, name, folder)
    if (record.features_version, record.face_models) != (FEATURES_VERSION, FACE_MODELS_VERSION):
        raise MienError(f"{folder}: trained on other features than this mien's; run `make train`")

    def part(kind: type[Kind], role: str) -> Kind:
        return kind(**_arrays(folder, record, role))

    def optional(kind: type[Kind], role: str) -> Kind | None:
        return part(kind, role) if role in record.files else None

    cascade_arrays = _arrays(folder, record, "cascade")
    own_arrays = _arrays(folder, record, "own_files")
    return Trained(
        record=record,
        weights={network: read_weights(folder, record, network) for network in record.networks},
        vocabulary=optional(Vocabulary, "vocabulary"),
        projection=part(Projection, "projection"),
        bank=_bank_from(_arrays(folder, record, "bank")),
        validation=_bank_from(_arrays(folder, record, "validation")),
        camera=optional(CameraCorrection, "camera"),
        cascade=cascade_from(cascade_arrays) if cascade_arrays else None,
        faces=part(AveragedFaces, "faces"),
        int8_files=_int8_files(folder, record),
        own_files=OwnFiles.from_arrays(own_arrays) if own_arrays else None,
    )
