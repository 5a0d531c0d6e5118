"""From lists of labelled image and video files to their face crops."""

import hashlib
import itertools
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from mien.analysis.face.align import aligned_crop, whole_crop
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.capture.files import read_frames
from mien.capture.frame import Frame
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien_export.common.messages import first_few
from mien_export.datasets.faces import Faces

log = logging.getLogger(__name__)
FRAME_GAP_S = 0.5
TIMESTAMP_ROUNDING_S = 1e-3
MAX_FRAMES_A_CLIP = 120
FILES_TO_JUDGE_CROPPING_BY = 24
# In FER's and AffectNet's crops the mesh spans 0.75 to 0.9 of the picture; in portraits, far less.
CROP_SHARE = 0.6


class FaceBox(NamedTuple):
    """In pixels. It may reach past the picture's edges."""

    x: int
    y: int
    width: int
    height: int

    def cut_from(self, picture: Pixels) -> Pixels:
        rows = slice(max(self.y, 0), max(self.y + self.height, 0))
        columns = slice(max(self.x, 0), max(self.x + self.width, 0))
        return picture[rows, columns]


@dataclass(frozen=True)
class Listed:
    """It has a `box` if the list says where the face is."""

    path: Path
    label: int
    box: FaceBox | None = None


class Splits(NamedTuple):
    train: list[Listed]
    validation: list[Listed]
    test: list[Listed]


def shuffled(files: Sequence[Listed]) -> list[Listed]:
    """By name alone, so that the order survives a move of the folder, and new files."""
    return sorted(files, key=lambda file: hashlib.sha256(bytes(Path(file.path.name))).digest())


def numbered_in_their_class(files: Sequence[Listed]) -> Iterator[tuple[int, Listed]]:
    """The files in shuffled order, each with the count of those of its class before it."""
    seen: Counter[int] = Counter()
    for file in shuffled(files):
        yield seen[file.label], file
        seen[file.label] += 1


def capped(files: Sequence[Listed], most_a_class: int | None) -> list[Listed]:
    most = most_a_class or len(files)
    kept = [file for number, file in numbered_in_their_class(files) if number < most]
    return sorted(kept, key=lambda file: file.label)


def _is_just_a_face(picture: Pixels, tracker: Tracker) -> bool:
    """The detector often misses a face that fills its picture, so finding none counts too."""
    tracker.reset()
    for mesh in tracker.step(picture, 0).values():
        span_px = np.ptp(mesh.points[:, :2], axis=0).max()
        return bool(span_px > CROP_SHARE * max(picture.shape))
    return True


def are_crops(files: Sequence[Listed]) -> bool:
    """Whether most of a sample of the files hold a face and nothing else."""
    tracker = Tracker(max_faces=1)
    votes = []
    for file in shuffled(files)[:FILES_TO_JUDGE_CROPPING_BY]:
        try:
            picture = next(read_frames(file.path)).pixels_bgr
        except MienError:
            continue  # `Loader` reports it, with all the others
        votes.append(_is_just_a_face(picture, tracker))
    return sum(votes) > len(votes) / 2


def spaced_frames(path: Path) -> Iterator[Frame]:
    due_s = 0.0
    for frame in read_frames(path):
        if frame.t >= due_s - TIMESTAMP_ROUNDING_S:
            due_s = frame.t + FRAME_GAP_S
            yield frame


@dataclass(frozen=True)
class Loader:
    """Pictures that are `cropped` are taken whole. In others, the largest face is found.

    Up to `damaged_share` of a split's files may be unreadable, and are then named and left out.
    """

    classes: int
    crop_format: CropFormat
    cropped: bool
    damaged_share: float = 0.0

    def load(self, files: Sequence[Listed]) -> Faces:
        tracker = None if self.cropped else Tracker(max_faces=1)
        pixels = bytearray()  # stacking a list of crops would double the peak memory
        labels = []
        faults = []
        faceless = []
        for file in tqdm(files, "reading faces", leave=False, disable=None):
            crops_in_file = self._found(file, tracker) if tracker else self._whole(file)
            try:
                crops = list(itertools.islice(crops_in_file, MAX_FRAMES_A_CLIP))
            except MienError as error:
                faults.append(str(error))
                continue
            if not crops:
                faceless.append(str(file.path))
            for crop in crops:
                pixels += crop.tobytes()
                labels.append(file.label)
        if len(faults) > self.damaged_share * len(files):
            raise MienError(f"mend or remove what cannot be read: {first_few(faults)}")
        if faults:
            log.warning("left out, since they cannot be read: %s", first_few(faults))
        if faceless:
            log.warning("left out, since no face was found in them: %s", first_few(faceless))
        all_crops = np.frombuffer(pixels, np.uint8).reshape(-1, *self.crop_format.shape)
        return Faces.labelled(all_crops, np.array(labels, np.intp), self.classes)

    def _found(self, file: Listed, tracker: Tracker) -> Iterator[Pixels]:
        tracker.reset()
        for frame in spaced_frames(file.path):
            for mesh in tracker.step(frame.pixels_bgr, frame.t, thorough=frame.is_photo).values():
                yield aligned_crop(frame.pixels_bgr, mesh, self.crop_format)

    def _whole(self, file: Listed) -> Iterator[Pixels]:
        for frame in spaced_frames(file.path):
            picture = file.box.cut_from(frame.pixels_bgr) if file.box else frame.pixels_bgr
            if picture.size:
                yield whole_crop(picture, self.crop_format)
