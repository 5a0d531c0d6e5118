"""One person with two tracks, found once a recording is over.

The pipeline must say within a second whose a face is, so after a cut it may take somebody known for
a newcomer. A whole stay shows better how they look, since their expressions average out.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from mien.analysis.choice import Place
from mien.analysis.face.reidentify import Gallery
from mien.analysis.records.result_json import Measured
from mien.study.merges import Merges

# Nobody takes another's seat and gives it back in this time. The mesh has slipped off the face.
FLICKER_S = 2.0


@dataclass
class _Stay:
    """`stood_in_for` is the track that had its place just before all of it, and just after."""

    first_s: float
    last_s: float
    last_box: list[int]
    stood_in_for: int | None = None

    def is_flicker_in(self, other: "_Stay", back_at_s: float) -> bool:
        is_within = other.last_s < self.first_s and self.last_s < back_at_s
        return is_within and Place.of(other.last_box).is_near(Place.of(self.last_box))


class Doubles:
    def __init__(self) -> None:
        self._stays: dict[int, _Stay] = {}
        self._in_view: frozenset[int] = frozenset()
        self._groups: set[frozenset[int]] = set()

    def see(self, measured: Measured) -> None:
        t = measured["t"]
        for face in measured["faces"]:
            track = face["track"]
            earlier = self._stays.get(track)
            if earlier and track not in self._in_view:
                self._note_return(track, t)
            self._stays[track] = _Stay(earlier.first_s if earlier else t, t, face["box"])
        self._in_view = frozenset(face["track"] for face in measured["faces"])
        self._groups.add(self._in_view)

    def join(self, merges: Merges, gallery_of: Callable[[int], Gallery | None]) -> None:
        """Add them to `merges`. Two who were ever in view together stay apart."""
        for pair in itertools.chain(self._lookalikes(gallery_of), self._flickers()):
            known, newcomer = sorted(map(merges.track_of, pair))
            if known != newcomer and not self._have_met(known, newcomer, merges):
                merges.add([(newcomer, known)])

    def _note_return(self, track: int, t: float) -> None:
        own = self._stays[track]
        if t - own.last_s > FLICKER_S:
            return
        for stay in self._stays.values():
            if stay.is_flicker_in(own, back_at_s=t):
                stay.stood_in_for = track

    def _flickers(self) -> Iterator[tuple[int, int]]:
        for track, stay in self._stays.items():
            if stay.stood_in_for is not None:
                yield stay.stood_in_for, track

    def _lookalikes(self, gallery_of: Callable[[int], Gallery | None]) -> list[tuple[int, int]]:
        """The most alike come first."""
        galleries = {track: gallery for track in self._stays if (gallery := gallery_of(track))}
        margins = {
            (one, other): galleries[one].margin_of_likeness(galleries[other])
            for one, other in itertools.combinations(galleries, 2)
        }
        alike = [pair for pair, margin in margins.items() if margin >= 0]
        return sorted(alike, key=margins.__getitem__, reverse=True)

    def _have_met(self, one: int, other: int, merges: Merges) -> bool:
        return any({one, other} <= set(map(merges.track_of, group)) for group in self._groups)
