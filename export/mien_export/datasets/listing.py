"""From lists of labelled image and video files to their face crops."""

import hashlib
import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mien.analysis.face.align import aligned_crop, whole_crop
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.capture.files import read_frames
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien_export.datasets.faces import Faces

log = logging.getLogger(__name__)
FRAME_GAP_S = 0.5
MAX_FRAMES_A_CLIP = 120
FILES_TO_JUDGE_CROPPING_BY = 24
# In FER's and AffectNet's crops the mesh spans 0.75 to 0.9 of the picture; in portraits, far less.
CROP_SHARE = 0.6
NAMED_IN_A_MESSAGE = 5


@dataclass(frozen=True)
class Listed:
    """`box` is x, y, width and height, if the list says where the face is."""

    path: Path
    label: int
    box: tuple[int, int, int, int] | None = None


def shuffled(files: Sequence[Listed]) -> list[Listed]:
    """By name alone, so that the order survives a move of the folder, and new files."""
    return sorted(files, key=lambda file: hashlib.sha256(bytes(Path(file.path.name))).digest())


def capped(files: Sequence[Listed], most_a_class: int | None) -> list[Listed]:
    by_label = itertools.groupby(sorted(shuffled(files), key=lambda f: f.label), lambda f: f.label)
    return [file for _, same in by_label for file in itertools.islice(same, most_a_class)]


def are_crops(files: Sequence[Listed]) -> bool:
    """Whether most of a sample hold a face and nothing else, or none that can be found."""
    tracker, votes = Tracker(max_faces=1), []
    for file in shuffled(files)[:FILES_TO_JUDGE_CROPPING_BY]:
        tracker.reset()
        try:
            picture = next(read_frames(file.path)).pixels_bgr
        except MienError:
            continue  # it is reported with all the others
        spans_px = [
            np.ptp(m.points[:, :2], axis=0).max() for m in tracker.step(picture, 0).values()
        ]
        votes.append(not spans_px or spans_px[0] > CROP_SHARE * max(picture.shape))
    return 2 * sum(votes) > len(votes)


def _crops_in(file: Listed, crop_format: CropFormat, tracker: Tracker | None) -> Iterator[Pixels]:
    """The largest face, twice a second. Without a tracker, the whole picture or its listed box."""
    due_s = 0.0
    if tracker:
        tracker.reset()
    for frame in read_frames(file.path):
        if frame.t < due_s - 1e-3:
            continue
        due_s, picture = frame.t + FRAME_GAP_S, frame.pixels_bgr
        if tracker:
            meshes = tracker.step(picture, frame.t, frame.is_photo).values()
            yield from (aligned_crop(picture, mesh, crop_format) for mesh in meshes)
            continue
        if file.box:
            x, y, width, height = file.box
            picture = picture[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
        if picture.size:
            yield whole_crop(picture, crop_format)


def _some(names: list[str]) -> str:
    more = len(names) - NAMED_IN_A_MESSAGE
    return "; ".join(names[:NAMED_IN_A_MESSAGE]) + f"; and {more} more" * (more > 0)


def load_faces(files: Sequence[Listed], classes: int, shape: CropFormat, cropped: bool) -> Faces:
    tracker = None if cropped else Tracker(max_faces=1)
    pixels, labels, faults, faceless = bytearray(), [], [], []
    for file in tqdm(files, "reading faces", leave=False, disable=None):
        try:
            crops = list(itertools.islice(_crops_in(file, shape, tracker), MAX_FRAMES_A_CLIP))
        except MienError as error:
            faults.append(str(error))
            continue
        faceless += [str(file.path)] * (not crops)
        labels += [file.label] * len(crops)
        pixels += b"".join(crop.tobytes() for crop in crops)  # a stacked list would double the peak
    if faults:
        raise MienError(f"mend or remove what cannot be read: {_some(faults)}")
    if faceless:
        log.warning("left out, since no face was found in them: %s", _some(faceless))
    crops_array = np.frombuffer(pixels, np.uint8).reshape(-1, *shape.shape)
    return Faces.labelled(crops_array, np.array(labels, np.intp), classes)
