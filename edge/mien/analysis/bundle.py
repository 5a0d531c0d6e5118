"""The bundle: a zip of a JSON manifest, TFLite networks and plain arrays. See docs/export.md."""

import hashlib
import io
import lzma
import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, JsonValue, ValidationError

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.grid import FEATURES
from mien.analysis.anxiety.migration import cascade_from
from mien.analysis.expression.bank import Bank, WholeBank
from mien.analysis.expression.bovw import BovwSettings, Vocabulary
from mien.analysis.expression.camera import CameraCorrection, RecentFace
from mien.analysis.expression.classifier import Classifier, GlobalModel, LocalModel, Search
from mien.analysis.expression.features import Features, NetworkPart, Part, Projection, WordsPart
from mien.analysis.face.learnt import LearntFiles
from mien.analysis.face.model_files import FACE_MODELS_VERSION
from mien.analysis.imaging.crop import CropFormat, View
from mien.analysis.records.observation import FEATURES_VERSION, STATE_NAMES
from mien.common.arrays import Arrays
from mien.common.errors import MienError
from mien.common.limits import MAX_BUNDLE_BYTES

DEFAULT_BUNDLE = Path(__file__).parents[1] / "data" / "default.mien"
FORMAT_VERSION = 2
READABLE_FORMATS = (1, FORMAT_VERSION)
MANIFEST = "manifest.json"
Record = TypeVar("Record")
_FOLDERS: dict[type, str] = {
    Vocabulary: "vocabulary",
    Projection: "projection",
    Bank: "bank",
    WholeBank: "whole_bank",
    GlobalModel: "global_svm",
    CameraCorrection: "camera",
    Cascade: "cascade",
}
_COSTS = "costs.npy"
SAMPLE_MEMBER = "sample.mp4"
# By the fields of LearntFiles.
FACE_MEMBERS = {
    "reference": "face/reference.json",
    "quality": "face/quality.tflite",
    "appearance": "face/appearance.npz",
    "eyes": "face/eyes.tflite",
}


class Description(BaseModel):
    """What a bundle says about itself. None of it changes a result."""

    name: str
    provenance: list[str]
    terms: str
    figures: dict[str, JsonValue]


class _Versions(BaseModel):
    format: int
    features_version: int
    face_models: str


class _PartEntry(BaseModel):
    name: str
    view: View | None = None
    bovw: BovwSettings | None = None


class _Manifest(_Versions, Description):
    labels: list[str] = Field(min_length=2)
    crop: CropFormat
    parts: list[_PartEntry] = Field(min_length=1, max_length=16)
    with_mirror: bool
    search: Search | None
    temperature: float = Field(gt=0, allow_inf_nan=False)
    sha256: dict[str, str]


@dataclass(frozen=True, eq=False)
class Bundle:
    """Without a `cascade` it reads expression alone. `sha256` is that of the file it came from.

    With `face_files` and a `sample` clip of its own, it needs none of mien's data files.
    """

    description: Description
    features: Features
    classifier: Classifier
    camera: CameraCorrection | None
    cascade: Cascade | None
    sha256: str = ""
    face_files: LearntFiles | None = None
    sample: bytes | None = None

    def try_out(self) -> None:
        """Parts that do not fit together fail here, not on the first face a week later."""
        extract = self.features.start()
        features = extract(np.zeros(self.features.crop_format.shape, np.uint8))
        logits = self.classifier.logits(features)
        if self.camera:
            recent = RecentFace().add(logits, features, np.zeros(len(STATE_NAMES)), t=0)
            logits = self.camera(recent.logits, recent.inputs)
        if len(logits) != len(self.classifier.labels):
            raise ValueError("the classifier and the labels do not fit together")
        if self.cascade and len(self.cascade.typical_baseline[FEATURES]) != len(features):
            raise ValueError("the projection and the cascade differ in their features")


def arrays_of(record: Any) -> Arrays:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _npy(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _members_of(bundle: Bundle) -> dict[str, bytes]:
    """Every file in the zip but the manifest."""
    members = {}
    records: list[object] = [bundle.features.projection, bundle.camera, bundle.cascade]
    for part in bundle.features.parts:
        if isinstance(part, NetworkPart):
            members[f"networks/{part.name}.tflite"] = part.tflite
        else:
            records.append(part.vocabulary)

    model = bundle.classifier.model
    if isinstance(model, LocalModel):
        records.append(model.bank)
        members[_COSTS] = _npy(model.costs)
    else:
        records.append(model)

    for record in filter(None, records):
        for name, array in arrays_of(record).items():
            members[f"{_FOLDERS[type(record)]}/{name}.npy"] = _npy(array)

    if bundle.face_files:
        for field, name in FACE_MEMBERS.items():
            members[name] = getattr(bundle.face_files, field)
    if bundle.sample:
        members[SAMPLE_MEMBER] = bundle.sample
    return members


def _entry_of(part: Part) -> _PartEntry:
    if isinstance(part, NetworkPart):
        return _PartEntry(name=part.name, view=part.view)
    return _PartEntry(name=part.name, bovw=part.settings)


def _manifest_of(bundle: Bundle, members: dict[str, bytes]) -> _Manifest:
    model = bundle.classifier.model
    return _Manifest(
        **bundle.description.model_dump(include=set(Description.model_fields)),
        format=FORMAT_VERSION,
        features_version=FEATURES_VERSION,
        face_models=FACE_MODELS_VERSION,
        labels=list(bundle.classifier.labels),
        crop=bundle.features.crop_format,
        parts=[_entry_of(part) for part in bundle.features.parts],
        with_mirror=bundle.features.with_mirror,
        search=model.search if isinstance(model, LocalModel) else None,
        temperature=bundle.classifier.temperature,
        sha256={name: hashlib.sha256(content).hexdigest() for name, content in members.items()},
    )


def write_bundle(bundle: Bundle, file: BinaryIO) -> None:
    """The same bundle always gives the same bytes."""
    members = _members_of(bundle)
    manifest = _manifest_of(bundle, members).model_dump_json(indent=2).encode()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in {MANIFEST: manifest, **members}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


# What zipfile, NumPy, pydantic and LiteRT raise on bytes that are not what they should be.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    OSError,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
    MemoryError,
)


def read_bundle(path: str | Path | None = None) -> Bundle:
    """Read and check a bundle, by default the one that comes with mien."""
    path = Path(path or DEFAULT_BUNDLE)
    try:
        content = _read_file(path)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _refuse_if_large(sum(entry.file_size for entry in archive.infolist()))
            return _unpack(archive, hashlib.sha256(content).hexdigest())
    except MienError as error:
        raise MienError(f"{path}: {error}") from error
    except _DAMAGE as error:
        raise MienError(
            f"{path}: not a bundle, or a damaged one ({_detail(error)}); copy or export it again"
        ) from error


def _read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            _refuse_if_large(file.seek(0, io.SEEK_END))
            file.seek(0)
            return file.read(MAX_BUNDLE_BYTES)
    except OSError as error:
        raise MienError(f"{error.strerror}; want a bundle from `make export`") from error


def _detail(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return " ".join([MANIFEST, *map(str, first["loc"])]) + f": {first['msg']}"
    return str(error).strip("\"'")


def _refuse_if_large(size_bytes: int) -> None:
    if size_bytes > MAX_BUNDLE_BYTES:
        raise MienError(f"larger than the {MAX_BUNDLE_BYTES >> 20} MB that a bundle may be")


def _check_versions(versions: _Versions) -> None:
    if versions.format not in READABLE_FORMATS:
        raise MienError(
            f"format {versions.format}, but this mien reads up to {FORMAT_VERSION}; update mien"
        )
    if (versions.features_version, versions.face_models) != (FEATURES_VERSION, FACE_MODELS_VERSION):
        raise MienError(
            f"trained on features {versions.features_version} from {versions.face_models}, but this"
            f" mien gives features {FEATURES_VERSION} from {FACE_MODELS_VERSION}; use the mien"
            " that made it, or train and export it again"
        )


class _Members:
    def __init__(self, archive: zipfile.ZipFile, hashes: dict[str, str]) -> None:
        self._archive = archive
        self._hashes = hashes

    def content(self, name: str) -> bytes:
        content = self._archive.read(name)
        if hashlib.sha256(content).hexdigest() != self._hashes[name]:
            raise ValueError(f"{name} does not match its hash")
        return content

    def array(self, name: str) -> NDArray[Any]:
        return np.lib.format.read_array(io.BytesIO(self.content(name)), allow_pickle=False)

    def arrays(self, kind: type) -> Arrays:
        """Those in the folder of this kind of record, if there is one."""
        paths = [PurePosixPath(name) for name in self._hashes]
        return {
            path.stem: self.array(str(path)) for path in paths if path.parent.name == _FOLDERS[kind]
        }

    def record(self, kind: type[Record]) -> Record:
        return kind(**self.arrays(kind))

    def optional(self, kind: type[Record]) -> Record | None:
        arrays = self.arrays(kind)
        return kind(**arrays) if arrays else None

    def cascade(self) -> Cascade | None:
        arrays = self.arrays(Cascade)
        return cascade_from(arrays) if arrays else None

    def face_files(self) -> LearntFiles | None:
        if not any(name in self._hashes for name in FACE_MEMBERS.values()):
            return None
        return LearntFiles(**{field: self.content(name) for field, name in FACE_MEMBERS.items()})

    def sample(self) -> bytes | None:
        return self.content(SAMPLE_MEMBER) if SAMPLE_MEMBER in self._hashes else None

    def part(self, entry: _PartEntry) -> Part:
        if entry.bovw:
            return WordsPart(self.record(Vocabulary), entry.bovw)
        tflite = self.content(f"networks/{entry.name}.tflite")
        return NetworkPart(entry.name, entry.view or View(), tflite)

    def model(self, search: Search | None) -> LocalModel | GlobalModel:
        if search is None:
            return self.record(GlobalModel)
        bank = self.optional(WholeBank) or self.record(Bank)
        return LocalModel(bank, self.array(_COSTS), search)


def _unpack(archive: zipfile.ZipFile, sha256: str) -> Bundle:
    _check_versions(_Versions.model_validate_json(archive.read(MANIFEST)))
    manifest = _Manifest.model_validate_json(archive.read(MANIFEST))
    members = _Members(archive, manifest.sha256)
    parts = tuple(map(members.part, manifest.parts))
    bundle = Bundle(
        manifest,
        Features(manifest.crop, parts, manifest.with_mirror, members.record(Projection)),
        Classifier(tuple(manifest.labels), members.model(manifest.search), manifest.temperature),
        members.optional(CameraCorrection),
        members.cascade(),
        sha256,
        members.face_files(),
        members.sample(),
    )
    bundle.try_out()
    return bundle
