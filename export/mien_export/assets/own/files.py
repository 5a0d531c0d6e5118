"""Everything that a recipe's [face_models] asks for, from a folder for each label."""

import logging
from pathlib import Path

import numpy as np

from mien import __version__
from mien.analysis.expression.labels import index_among
from mien.analysis.face.eyes import EyeReader
from mien.analysis.face.learnt import LearntFiles
from mien.analysis.face.model_files import FaceModels
from mien.common.errors import MienError
from mien.common.files import replacing
from mien_export.assets.appearance_model import fit_appearance
from mien_export.assets.eye_model.fit import make_eye_model
from mien_export.assets.morph import MIN_PEOPLE
from mien_export.assets.own.portraits import MIN_FACE_PX, Portrait, read_sittings
from mien_export.assets.own.sample import sample_clip
from mien_export.assets.quality_model.fit import SAMPLES, fit_quality
from mien_export.assets.quality_model.patches import patch_of
from mien_export.assets.quality_model.samples import Hidden
from mien_export.assets.reference_face import Face, fit_reference
from mien_export.common.cache import file_hash, stage_path
from mien_export.datasets.folders import list_folders
from mien_export.datasets.listing import Listed, numbered_in_their_class
from mien_export.packing.trained import OwnFiles
from mien_export.recipes.face_models import FaceModelsRecipe

log = logging.getLogger(__name__)
# The appearance model needs more pictures than it has directions.
FEWEST_PORTRAITS = 150
MOST_PHOTOS_IN_ROOMS = 2000


def learn_own_files(recipe: FaceModelsRecipe, root: Path, cache: Path) -> OwnFiles:
    """A test folder is left out."""
    if not root.is_dir():
        raise MienError(f"{root}: no such folder; check the recipe's face_models.path")
    labels, splits = list_folders(root, labels=None)
    resting_label = _label_index(labels, "resting", recipe.resting)
    sample_label = _label_index(labels, "sample", recipe.sample)
    if resting_label == sample_label:
        raise MienError("face_models.sample: want another label than the resting one")
    files = _labels_in_turn(splits.train + splits.validation)
    settings = recipe.model_dump(include={"resting", "sample", "effort"})
    contents = [(labels[file.label], file_hash(file.path)) for file in files]
    path = stage_path(cache, "own-files.npz", __version__, settings, contents)
    if not path.exists():
        own_files = _learn(_Faces(root, labels, files), resting_label, sample_label, recipe.effort)
        with replacing(path) as stored:
            np.savez(stored, allow_pickle=False, **own_files.as_arrays())
    with np.load(path) as arrays:
        return OwnFiles.from_arrays(dict(arrays))


def _labels_in_turn(files: list[Listed]) -> list[Listed]:
    """So that the first files of a large folder hold every label."""
    numbered = sorted(numbered_in_their_class(files), key=lambda pair: pair[0])
    return [file for _, file in numbered]


def _label_index(labels: tuple[str, ...], key: str, label: str) -> int:
    index = index_among(labels, label)
    if index is None:
        raise MienError(
            f"face_models.{key}: no label {label!r}; the labels are {', '.join(labels)}"
        )
    return index


class _Faces:
    def __init__(self, root: Path, labels: tuple[str, ...], files: list[Listed]) -> None:
        self._root = root
        self._labels = labels
        self.sittings = read_sittings(files) if files else []
        self.portraits = [portrait for sitting in self.sittings for portrait in sitting.portraits]
        if len(self.portraits) < FEWEST_PORTRAITS:
            raise MienError(
                f"{root}: has {len(self.portraits)} faces of at least {MIN_FACE_PX} px; the face"
                f" models want {FEWEST_PORTRAITS}. A clip gives two a second"
            )

    def one_of_each_file(self, label: int) -> list[Portrait]:
        """From the front, and from the middle of a clip, whose ends are often at rest."""
        by_file = [sitting.frontal for sitting in self.sittings if sitting.label == label]
        middles = [portraits[len(portraits) // 2] for portraits in by_file if portraits]
        if len(middles) < MIN_PEOPLE:
            raise MienError(
                f"{self._root}: {len(middles)} files show {self._labels[label]} from the front;"
                f" want those of {MIN_PEOPLE} people, or a likeness would show in the sample"
            )
        return middles


def _learn(faces: _Faces, resting_label: int, sample_label: int, effort: float) -> OwnFiles:
    resting = faces.one_of_each_file(resting_label)
    expressive = faces.one_of_each_file(sample_label)
    log.info("learning the face models from %d faces", len(faces.portraits))
    pictures = ((portrait.pixels_bgr, portrait.mesh) for portrait in faces.portraits)
    eyes = make_eye_model(pictures, steps_share=effort)
    face_files = LearntFiles(
        eyes=eyes,
        reference=_reference(faces, resting, eyes),
        quality=_quality(faces, effort),
        appearance=_appearance(faces, resting),
    )
    return OwnFiles(face_files, sample_clip(resting, expressive))


def _reference(faces: _Faces, resting: list[Portrait], eyes: bytes) -> bytes:
    only_eyes = LearntFiles(eyes=eyes, reference=b"", quality=b"", appearance=b"")
    at_rest = set(resting)
    frontal = [portrait for portrait in faces.portraits if portrait.is_frontal]
    measured = [Face(face.pixels_bgr, face.mesh, is_resting=face in at_rest) for face in frontal]
    return fit_reference(measured, EyeReader(FaceModels(files=only_eyes)))


def _quality(faces: _Faces, effort: float) -> bytes:
    """Every face is taken to be bare, and each file counts the same."""
    patches = np.array([patch_of(face.pixels_bgr, face.mesh) for face in faces.portraits])
    counts = [len(sitting.portraits) for sitting in faces.sittings]
    weights = 1 / np.repeat(counts, counts)
    bare = [Hidden(eyes=0.0, mouth=0.0)] * len(patches)
    return fit_quality(patches, bare, weights, round(effort * SAMPLES))


def _appearance(faces: _Faces, resting: list[Portrait]) -> bytes:
    """Without clips, a photo in made-up rooms stands for a person's several pictures."""
    rng = np.random.default_rng(0)
    pictures = [[face.pixels_bgr for face in sitting.portraits] for sitting in faces.sittings]
    chosen = rng.permutation(len(faces.portraits))[:MOST_PHOTOS_IN_ROOMS]
    photos = [faces.portraits[index].pixels_bgr for index in chosen]
    filmed = [frames for frames in pictures if len(frames) > 1]
    at_rest = [portrait.pixels_bgr for portrait in resting]
    return fit_appearance(at_rest, filmed or [[photo] * 2 for photo in photos], photos, rng)
