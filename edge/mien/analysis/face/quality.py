"""How readable the picture of a face is: its light, blur and noise, and what covers it.

A small network looks at the grey crop, so that colour, of a mask or of skin, plays no part.
`mien_export.assets.quality_model` trains it.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mien.analysis.face.model_files import BUILT_IN_MODELS, FaceModels
from mien.analysis.imaging.crop import FER_PX, CropFormat, middle_of_face
from mien.analysis.records.quality import Quality, Unreadable
from mien.common.arrays import Floats, Pixels, sigmoid

CROP_FORMAT = CropFormat(size_px=FER_PX, colour=False)
# An adult's eyes are 63 mm apart, and 18 pixels in a crop.
MM_PER_CROP_PX = 3.5
_LEAST_CONTRAST = 1.0
_MOST_DEVIATIONS = 4.0

# Of the face's bright parts, not its mean, so that dark skin in good light is not taken for night.
MIN_BRIGHTNESS = 16.0
MAX_SHADOW_LEVEL = 225.0
MAX_BLUR_MM = 6.0
MAX_NOISE_SHARE = 0.5

# Evidence runs from 0 to 1, and is one half at a limit. It fades so that one odd tick changes
# nothing and two do, and a finding holds until the evidence is well back across the limit.
EVIDENCE_FADE_S = 0.35
_FOUND_ABOVE = 0.6
_CLEARED_BELOW = 0.35
# A measure that is a tenth past its limit gives evidence of about 0.7.
_STEEPNESS = 8


class CropQuality(NamedTuple):
    """What one crop shows. The last two are the probabilities that these parts are hidden."""

    brightness: float
    shadow_level: float
    blur_mm: float
    noise_share: float
    eyes_hidden: float
    mouth_hidden: float


def level_and_contrast(crop: Pixels) -> tuple[float, float]:
    """The mean and the deviation of a grey crop's face, in grey levels."""
    mean, deviation = cv2.meanStdDev(middle_of_face(crop.astype(np.float32)))
    return mean.item(), max(deviation.item(), _LEAST_CONTRAST)


def network_input(crop: Pixels, level: float, contrast: float) -> Floats:
    deviations = (crop.astype(np.float32) - level) / contrast
    return np.asarray(deviations.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS))


class QualityMeter:
    def __init__(self, models: FaceModels = BUILT_IN_MODELS) -> None:
        self.model = models.quality

    def __call__(self, crop: Pixels) -> CropQuality:
        """Takes an aligned crop in CROP_FORMAT."""
        level, contrast = level_and_contrast(crop)
        (outputs,) = self.model(network_input(crop, level, contrast))
        eyes_logit, mouth_logit, blur_px, noise_share = outputs.tolist()
        # Two deviations from the mean stand for the face's bright and dark parts.
        return CropQuality(
            brightness=min(level + 2 * contrast, 255.0),
            shadow_level=max(level - 2 * contrast, 0.0),
            blur_mm=MM_PER_CROP_PX * max(blur_px, 0.0),
            noise_share=max(noise_share, 0.0),
            eyes_hidden=sigmoid(eyes_logit),
            mouth_hidden=sigmoid(mouth_logit),
        )


class RecentQuality:
    """One track's quality, kept steady from tick to tick. Its first crop decides at once.

    `fault` is what makes the picture unreadable, if anything does.
    """

    def __init__(self) -> None:
        self.quality: Quality | None = None
        self.fault: Unreadable | None = None
        self._evidence: dict[str, float] = {}
        self._found: set[str] = set()
        self._measured_at_s = -math.inf

    def update(self, measured: CropQuality, t: float) -> Quality:
        kept = math.exp((self._measured_at_s - t) / EVIDENCE_FADE_S)
        self._measured_at_s = t
        for finding, evidence in _evidence_in(measured).items():
            self._weigh(finding, evidence, kept)
        self.fault = self._first_fault()
        self.quality = Quality(
            eyes_hidden="eyes_hidden" in self._found,
            mouth_hidden="mouth_hidden" in self._found,
            brightness=measured.brightness,
            blur_mm=measured.blur_mm,
            noise_share=measured.noise_share,
        )
        return self.quality

    def _weigh(self, finding: str, evidence: float, kept: float) -> None:
        if finding in self._evidence:
            evidence += kept * (self._evidence[finding] - evidence)
            needed = _CLEARED_BELOW if finding in self._found else _FOUND_ABOVE
        else:
            needed = 0.5
        self._evidence[finding] = evidence
        if evidence > needed:
            self._found.add(finding)
        else:
            self._found.discard(finding)

    def _first_fault(self) -> Unreadable | None:
        """A cause comes before its effects: the dark makes noise, and noise hides the eyes."""
        for fault in ("too_dark", "too_bright", "too_noisy", "too_blurred"):
            if fault in self._found:
                return fault
        if {"eyes_hidden", "mouth_hidden"} <= self._found:
            return "covered"
        return None


def _evidence_in(measured: CropQuality) -> dict[str, float]:
    return {
        "too_dark": 1 - _excess(measured.brightness, MIN_BRIGHTNESS),
        "too_bright": 1 - _excess(255 - measured.shadow_level, 255 - MAX_SHADOW_LEVEL),
        "too_noisy": _excess(measured.noise_share, MAX_NOISE_SHARE),
        "too_blurred": _excess(measured.blur_mm, MAX_BLUR_MM),
        "eyes_hidden": measured.eyes_hidden,
        "mouth_hidden": measured.mouth_hidden,
    }


def _excess(measure: float, limit: float) -> float:
    """The evidence that a measure is above its limit."""
    return sigmoid(_STEEPNESS * (measure / limit - 1))
