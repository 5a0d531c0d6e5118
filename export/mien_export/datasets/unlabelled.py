"""Photos of faces that nobody has labelled, for teachers to label: FairFace's, or the user's."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from mien.analysis.face.align import aligned_crop
from mien.analysis.face.track import Tracker
from mien.analysis.imaging.crop import CropFormat
from mien.capture.files import IMAGE_SUFFIXES, read_frames
from mien.common.arrays import Pixels
from mien.common.errors import MienError

log = logging.getLogger(__name__)
# The detector misses a face that fills its picture.
BORDER_SHARE = 0.25


def _photos_under(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in IMAGE_SUFFIXES)


def list_photos(own_folder: Path | None, data: Path | None) -> list[Path]:
    """All in `own_folder`. Without one, FairFace's odd numbers, if `data` has them."""
    if own_folder:
        photos = _photos_under(own_folder)
        if not photos:
            raise MienError(f"{own_folder}: holds no photos; check the recipe's distillation.path")
        return photos
    if data is None:
        return []
    # The even numbers are kept for measuring.
    return [p for p in _photos_under(data / "fairface") if p.stem.endswith(tuple("13579"))]


def _crops_in(photo: Path, tracker: Tracker, crop_format: CropFormat) -> Iterator[Pixels]:
    picture = next(read_frames(photo)).pixels_bgr
    border_px = round(BORDER_SHARE * min(picture.shape[:2]))
    sides = (border_px, border_px, border_px, border_px)
    picture = np.asarray(cv2.copyMakeBorder(picture, *sides, cv2.BORDER_REPLICATE), np.uint8)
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
