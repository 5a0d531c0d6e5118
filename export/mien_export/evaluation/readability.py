"""How often a face is found to be covered or unreadable, on FairFace's even numbers, by group."""

from collections import defaultdict
from itertools import cycle
from typing import NamedTuple

import numpy as np

from mien.analysis.imaging.crop import CropFormat
from mien.analysis.observing.seeing import FaceObserver
from mien.analysis.records.frames import SeenFace
from mien.analysis.settings import Analysis
from mien.common.arrays import Pixels
from mien_export.datasets.covers import Kind, random_cover
from mien_export.datasets.fairface import Photo, with_border
from mien_export.evaluation.counts import Figures, share

KINDS: tuple[Kind, ...] = ("mask", "sunglasses", "hand", "cup")


class _Outcome(NamedTuple):
    """A photo as it is, and then with a made-up cover of one `kind`, if the face is still found."""

    bare: SeenFace
    kind: Kind
    covered: SeenFace | None

    @property
    def is_unreadable(self) -> bool:
        return self.covered is not None and self.covered.unreadable is not None

    @property
    def is_cover_missed(self) -> bool:
        """Whether the hidden part would be read as if it could be seen."""
        if self.covered is None or self.covered.unreadable:
            return False
        quality = self.covered.quality
        return not (quality.eyes_hidden if self.kind == "sunglasses" else quality.mouth_hidden)


class _PhotoMeasurer:
    def __init__(self) -> None:
        self._observer = FaceObserver(CropFormat(), Analysis(max_faces=1))

    def __call__(self, picture: Pixels) -> SeenFace | None:
        self._observer.reset()
        return next(iter(self._observer.see(picture, 0, thorough=True).faces), None)


def readability(photos: list[Photo]) -> Figures:
    """Of the faces that are turned to the camera. A few of them wear real sunglasses."""
    measure = _PhotoMeasurer()
    rng = np.random.default_rng(0)
    kinds = cycle(KINDS)
    by_group: dict[str, list[_Outcome]] = defaultdict(list)
    for photo in photos:
        if photo.is_for_training:
            continue
        picture = with_border(photo.path)
        bare = measure(picture)
        if bare is None or bare.unreadable == "turned_away":
            continue
        kind = next(kinds)
        covered = measure(random_cover(kind, rng)(picture, bare.box))
        by_group[photo.race].append(_Outcome(bare, kind, covered))

    everybody = [outcome for outcomes in by_group.values() for outcome in outcomes]
    figures: Figures = {"all": _shares(everybody)}
    figures |= {group: _shares(by_group[group]) for group in sorted(by_group)}
    for kind in KINDS:
        figures[f"made-up {kind}"] = _cover_shares([one for one in everybody if one.kind == kind])
    return figures


def _shares(outcomes: list[_Outcome]) -> Figures:
    return {
        "eyes hidden": share([outcome.bare.quality.eyes_hidden for outcome in outcomes]),
        "mouth hidden": share([outcome.bare.quality.mouth_hidden for outcome in outcomes]),
        "unreadable": share([outcome.bare.unreadable is not None for outcome in outcomes]),
        **_cover_shares(outcomes),
    }


def _cover_shares(outcomes: list[_Outcome]) -> Figures:
    return {
        "covered, and no longer found": share([outcome.covered is None for outcome in outcomes]),
        "covered, and unreadable": share([outcome.is_unreadable for outcome in outcomes]),
        "covered, and read as bare": share([outcome.is_cover_missed for outcome in outcomes]),
    }
