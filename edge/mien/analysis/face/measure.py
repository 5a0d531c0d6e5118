"""What is measured on one face in one frame."""

import json
from dataclasses import dataclass, replace

import numpy as np

from mien.analysis.face.align import aligned_crop
from mien.analysis.face.mesh import Mesh
from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.face.pose import Placement, head_of
from mien.analysis.face.quality import CROP_FORMAT, CropQuality, QualityMeter, RecentQuality
from mien.analysis.imaging.crop import CropFormat
from mien.analysis.records.head import Box, Head
from mien.analysis.records.quality import Quality, Unreadable
from mien.common.arrays import Floats, Pixels

MIN_WIDTH_PX = 40
MAX_YAW_DEG = 45.0
MAX_PITCH_DEG = 35.0


@dataclass(frozen=True, eq=False)
class Measurement:
    """`unreadable` says why, when there is too little of the face to go on."""

    box: Box
    placement: Placement
    head: Head
    crop: Pixels
    quality: Quality
    unreadable: Unreadable | None


class FaceMeasurer:
    """Measures faces against the average resting face."""

    def __init__(self, crop_format: CropFormat, models: FaceModels = BUILT_IN_MODELS) -> None:
        self._crop_format = crop_format
        self.measure_quality = QualityMeter(models)
        reference = json.loads(models.files.reference)
        self._rigid_m = np.array(reference["rigid_points_m"])
        self._resting_m = np.array(reference["resting_lengths_m"])
        self._ranges_m = np.array(reference["length_ranges_m"])

    def __call__(
        self,
        frame: Pixels,
        mesh: Mesh,
        recent: RecentQuality | None = None,
        t: float = 0.0,
        *,
        is_tick: bool = True,
    ) -> Measurement:
        """A track's `recent` quality is brought up to date at ticks. A photo needs none."""
        height_px, width_px = frame.shape[:2]
        box = mesh.box_within(width_px, height_px)
        placement = Placement.fit(mesh.points, self._rigid_m)
        head = head_of(mesh.points, placement, width_px, height_px)
        crop = aligned_crop(frame, mesh, self._crop_format)

        recent = recent or RecentQuality()
        quality = recent.quality
        if is_tick or quality is None:
            quality = recent.update(self._quality_of(frame, mesh, crop), t)
        unreadable = _fault_of_place(box, head) or recent.fault
        return Measurement(box, placement, head, crop, quality, unreadable)

    def with_fresh_quality(self, frame: Pixels, mesh: Mesh, face: Measurement) -> Measurement:
        """Between ticks: this frame's own figures, with the findings of the last tick."""
        measured = self._quality_of(frame, mesh, face.crop)
        quality = replace(
            face.quality,
            brightness=measured.brightness,
            blur_mm=measured.blur_mm,
            noise_share=measured.noise_share,
        )
        return replace(face, quality=quality)

    def _quality_of(self, frame: Pixels, mesh: Mesh, crop: Pixels) -> CropQuality:
        is_suitable = crop.shape == CROP_FORMAT.shape
        return self.measure_quality(crop if is_suitable else aligned_crop(frame, mesh, CROP_FORMAT))

    def states(self, lengths_m: Floats) -> Floats:
        """Each of `state_lengths_m`, from -1 to 1. The average resting face has 0."""
        return np.asarray(np.tanh((lengths_m - self._resting_m) / self._ranges_m))


def _fault_of_place(box: Box, head: Head) -> Unreadable | None:
    _, _, width_px, height_px = box
    if min(width_px, height_px) < MIN_WIDTH_PX:
        return "too_small"
    if abs(head.yaw) > MAX_YAW_DEG or abs(head.pitch) > MAX_PITCH_DEG:
        return "turned_away"
    return None
