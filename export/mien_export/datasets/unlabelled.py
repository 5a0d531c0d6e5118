"""Photos of faces that nobody has labelled, for teachers to label: FairFace's, or the user's."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mien.analysis.face.align import aligned_crop
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.capture.files import IMAGE_SUFFIXES
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien_export.datasets.fairface import read_fairface, with_border

log = logging.getLogger(__name__)


def list_photos(own_folder: Path | None, data: Path | None) -> list[Path]:
    """All in `own_folder`. Without one, FairFace's odd numbers, if `data` has them."""
    if own_folder:
        files = own_folder.rglob("[!.]*")
        photos = sorted(path for path in files if path.suffix.lower() in IMAGE_SUFFIXES)
        if not photos:
            raise MienError(f"{own_folder}: holds no photos; check the recipe's distillation.path")
        return photos
    return sorted(photo.path for photo in read_fairface(data) if photo.is_for_training)


def _crops_in(photo: Path, tracker: Tracker, crop_format: CropFormat) -> Iterator[Pixels]:
    picture = with_border(photo)
    tracker.reset()
    for mesh in tracker.step(picture, 0, thorough=True).values():
        yield aligned_crop(picture, mesh, crop_format)


def read_photos(photos: Sequence[Path], crop_format: CropFormat) -> Pixels:
    """The largest face of each photo that has one, cut out as the device cuts a camera's."""
    tracker = Tracker(max_faces=1)
    progress = tqdm(photos, "reading photos", leave=False, disable=None, delay=2)
    crops = [crop for photo in progress for crop in _crops_in(photo, tracker, crop_format)]
    log.info("found a face in %d of %d unlabelled photos", len(crops), len(photos))
    return np.array(crops, np.uint8).reshape(-1, *crop_format.shape)
