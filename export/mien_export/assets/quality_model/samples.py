"""Training crops for the quality network: real faces, with made-up covers, light and noise."""

import math
from typing import NamedTuple, get_args

import cv2
import numpy as np

from mien.analysis.face.quality import level_and_contrast, network_input
from mien.analysis.imaging.crop import FER_PX
from mien.common.arrays import Floats, Pixels
from mien_export.assets.quality_model.patches import PATCH_PX
from mien_export.datasets.covers import Cover, FaceBox, Kind, random_cover

COVERS_OF_A_KIND = 700
# Where the average face's box and parts lie in a patch.
_FACE_LEFT = 11.5
_FACE_TOP = 11.5
_FACE_WIDTH = 41.0
_FACE_HEIGHT = 47.0
_LEFT_EYE = np.s_[25:29, 20:26]
_RIGHT_EYE = np.s_[25:29, 38:44]
_MOUTH = np.s_[43:50, 25:39]
# A part is visible up to the first share of it covered, and hidden from the second.
_EYE_SHARES = (0.5, 0.75)
_MOUTH_SHARES = (0.3, 0.65)
# What a sharp picture has, once it is cut out.
_NATIVE_BLUR_PX = 0.5
# Each pixel's place in a crop, from -1 to 1.
_DOWN, _ACROSS = np.mgrid[-1 : 1 : FER_PX * 1j, -1 : 1 : FER_PX * 1j].astype(np.float32)
_WALL = (4 * (np.hypot(_ACROSS / 0.9, _DOWN / 1.2) - 1)).clip(0, 1)


class Hidden(NamedTuple):
    """1 for hidden, 0 for visible, and NaN for neither: nothing is learnt from that."""

    eyes: float
    mouth: float


class SampleMaker:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._covers = {
            kind: [
                random_cover(kind, rng).for_faces_of(_FACE_WIDTH) for _ in range(COVERS_OF_A_KIND)
            ]
            for kind in get_args(Kind)
        }

    def __call__(self, patch: Pixels, already: Hidden) -> tuple[Floats, list[float]]:
        """The network's input and its four right outputs. `already` is what the photo shows."""
        if self._chance(0.5):
            patch = patch[:, ::-1]
        patch, covered = self._cover(patch)
        levels = self._light(self._misalign(patch))
        levels, blur_px = self._blur(levels)
        crop, noise_level = self._add_noise(levels)
        level, contrast = level_and_contrast(crop)
        least_covered_eye = min(covered[_LEFT_EYE].mean(), covered[_RIGHT_EYE].mean())
        return network_input(crop, level, contrast), [
            _label(already.eyes, least_covered_eye, _EYE_SHARES),
            _label(already.mouth, covered[_MOUTH].mean(), _MOUTH_SHARES),
            blur_px,
            min(noise_level / contrast, 1.0),
        ]

    def _chance(self, share: float) -> bool:
        return self._rng.random() < share

    def _cover(self, patch: Pixels) -> tuple[Pixels, Floats]:
        """The patch with things before it, and how far each of its pixels is covered."""
        picture = np.asarray(cv2.cvtColor(patch, cv2.COLOR_GRAY2BGR), np.uint8)
        covered: Floats = np.zeros(patch.shape, np.float32)
        for cover, box in self._choose_covers():
            picture, opacity = cover.draw(picture, box)
            covered = np.maximum(covered, opacity)
        patch = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8)
        if self._chance(0.05):
            self._cut_off(patch, covered)
        return patch, covered

    def _choose_covers(self) -> list[tuple[Cover, FaceBox]]:
        """Some miss their part, as a mask on the chin does, so that only what is hidden counts."""
        rng = self._rng
        chosen: list[tuple[Kind, FaceBox]] = []
        if self._chance(0.13):
            on_forehead = self._chance(0.1)
            chosen.append(("sunglasses", self._box(down=-0.28 if on_forehead else 0)))
        elif self._chance(0.1):
            chosen.append(("spectacles", self._box()))

        if self._chance(0.1):
            on_chin = self._chance(0.1)
            chosen.append(("mask", self._box(down=0.42 if on_chin else 0)))
        elif self._chance(0.16):
            chosen.append(("hand" if self._chance(0.7) else "cup", self._box(slip=0.04)))
        elif self._chance(0.12):
            chosen.append(("hand" if self._chance(0.7) else "cup", self._box(slip=0.35)))
        elif self._chance(0.03):  # two hands over the eyes
            chosen += [("hand", self._box(across, down=-0.42)) for across in (-0.25, 0.25)]
        elif self._chance(0.02):  # a blindfold, or a cap pulled down
            chosen.append(("mask", self._box(down=-rng.uniform(0.52, 0.65))))
        return [(self._covers[kind][rng.integers(COVERS_OF_A_KIND)], box) for kind, box in chosen]

    def _box(self, across: float = 0, *, down: float = 0, slip: float = 0.015) -> FaceBox:
        """The face's box, moved by these shares of itself, and by chance about as far as `slip`."""
        slip_across, slip_down = self._rng.normal(0, slip, 2)
        left = _FACE_LEFT + (across + slip_across) * _FACE_WIDTH
        top = _FACE_TOP + (down + slip_down) * _FACE_HEIGHT
        return left, top, _FACE_WIDTH, _FACE_HEIGHT

    def _cut_off(self, patch: Pixels, covered: Floats) -> None:
        """Beyond the edge of a frame, a crop repeats the last row that is in it."""
        if self._chance(0.65):
            last_row = self._rng.integers(35, 56)
            patch[last_row:] = patch[last_row]
            covered[last_row:] = 1
        else:
            first_row = self._rng.integers(14, 35)
            patch[:first_row] = patch[first_row]
            covered[:first_row] = 1

    def _misalign(self, patch: Pixels) -> Floats:
        """The crop as the mesh might cut it, which has to guess where hidden parts are."""
        rng = self._rng
        middle = (PATCH_PX - 1) / 2
        matrix = cv2.getRotationMatrix2D((middle, middle), rng.normal(0, 4), rng.normal(1, 0.06))
        shift_px = rng.normal(0, 1.3, 2) - (PATCH_PX - FER_PX) / 2
        matrix[:, 2] = matrix[:, 2] + shift_px
        crop = cv2.warpAffine(
            patch.astype(np.float32),
            matrix,
            (FER_PX, FER_PX),
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.asarray(crop.clip(0, 255), np.float32)

    def _light(self, levels: Floats) -> Floats:
        rng = self._rng
        if self._chance(0.5):
            levels = 255 * (levels / 255) ** math.exp(rng.normal(0.1, 0.3))
        if self._chance(0.4):
            levels = levels * np.exp(rng.normal(0, 0.45) * _ACROSS + rng.normal(0, 0.25) * _DOWN)
        if self._chance(0.3):
            levels = levels * rng.uniform(0.12, 0.7)
            if self._chance(0.4):  # before a window
                levels = levels + _WALL * (255 - levels)
        return np.minimum(levels, 255)

    def _blur(self, levels: Floats) -> tuple[Floats, float]:
        """A lens blurs both ways alike, and motion one way more."""
        rng = self._rng
        if self._chance(0.55):
            return levels, _NATIVE_BLUR_PX
        across_px = rng.uniform(0.3, 1.2) if self._chance(0.6) else rng.uniform(1, 3.5)
        down_px = across_px
        if self._chance(0.3):
            across_px, down_px = rng.permutation([across_px, across_px * rng.uniform(0.2, 1)])
        blurred = cv2.GaussianBlur(levels, (0, 0), across_px, sigmaY=down_px)
        blur_px = math.sqrt(_NATIVE_BLUR_PX**2 + (across_px**2 + down_px**2) / 2)
        return np.asarray(blurred, np.float32), blur_px

    def _add_noise(self, levels: Floats) -> tuple[Pixels, float]:
        """The finished crop, and its noise in grey levels. A small face has coarse grain."""
        rng = self._rng
        clean = levels.round().astype(np.uint8)
        if self._chance(0.55):
            return clean, 0.0
        _, contrast = level_and_contrast(clean)
        strength = rng.uniform(0, 0.35) if self._chance(0.65) else rng.uniform(0.3, 1.3)
        white = rng.standard_normal(levels.shape, np.float32)
        grain = cv2.GaussianBlur(white, (0, 0), rng.uniform(0.2, 0.75))
        noisy = levels + grain * (strength * contrast / grain.std())
        crop = noisy.clip(0, 255).round().astype(np.uint8)
        return crop, float((crop - levels).std())


def _label(already: float, covered_share: float, shares: tuple[float, float]) -> float:
    visible_up_to, hidden_from = shares
    if already == 1 or covered_share >= hidden_from:
        return 1.0
    return already if covered_share <= visible_up_to else math.nan
