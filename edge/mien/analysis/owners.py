"""Resting faces that their owners asked to have remembered, and whose each face in view is.

Appearance tells only a few people apart before one camera. Whoever is not clearly an owner is a
newcomer as usual: that costs a few seconds, while somebody else's baseline could cost an alert.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mien.analysis.anxiety.grid import sample_of
from mien.analysis.face.appearance import Appearance
from mien.analysis.face.reidentify import Gallery
from mien.analysis.records.frames import ObservedFrame
from mien.analysis.records.observation import GRID_S, Observation
from mien.common.arrays import Floats
from mien.common.errors import MienError

# Far above what links a track across a break, since there are many more strangers than tracks.
OWNER_SIMILARITY = 0.55
# A face is compared once its appearance is the mean of so many ticks.
LEAST_TICKS = 6
# A resting face is the mean of the last RECENT_S, of which SHORTEST_REST_S must show all of it.
RECENT_S = 8.0
SHORTEST_REST_S = 5.0


class RestingFace(NamedTuple):
    """The `sample` to start a baseline from, for whoever has this `appearance`."""

    sample: Floats
    appearance: Appearance


class Owners:
    """`recognized` has the id of the resting face that each track was given.

    Any thread may read it, and call `resting_face_of`.
    """

    def __init__(self, gallery_of: Callable[[int], Gallery | None]) -> None:
        self._gallery_of = gallery_of
        self._faces: Mapping[str, RestingFace] = {}
        self._recent: dict[int, deque[tuple[float, Observation]]] = {}
        self._now_s = 0.0
        self.recognized: dict[int, str] = {}

    def know(self, faces: Mapping[str, RestingFace]) -> None:
        """In place of the earlier ones. Everybody in view is compared again."""
        self._faces = faces
        self.recognized = {}

    def forget_tracks(self) -> None:
        self._recent = {}
        self.recognized = {}

    def see(self, frame: ObservedFrame) -> dict[int, Floats]:
        """The resting sample of each track that is recognized just now."""
        self._now_s = frame.t
        self._keep_only(frame.remembered)
        samples = {}
        for track, observation in _whole_faces(frame):
            recent = self._recent.setdefault(track, deque(maxlen=round(RECENT_S / GRID_S)))
            recent.append((frame.t, observation))
            if track not in self.recognized and (id := self._face_of(track, frame)):
                self.recognized = self.recognized | {track: id}
                samples[track] = self._faces[id].sample
        return samples

    def resting_face_of(self, track: int) -> RestingFace:
        """Its last few seconds, however tense they look: that is for their owner to say."""
        timed = list(self._recent.get(track, ()))
        samples = [sample_of(observation) for t, observation in timed if self._now_s - t < RECENT_S]
        appearance = self.appearance_of(track)
        if appearance is None or len(samples) * GRID_S < SHORTEST_REST_S:
            raise MienError(
                f"hold your whole face at rest before the camera for {SHORTEST_REST_S:g} seconds,"
                " and try again"
            )
        return RestingFace(np.mean(samples, axis=0), appearance)

    def appearance_of(self, track: int) -> Appearance | None:
        gallery = self._gallery_of(track)
        return gallery.usual if gallery else None

    def _face_of(self, track: int, frame: ObservedFrame) -> str | None:
        """The likest, unless it is that of somebody else in view."""
        gallery = self._gallery_of(track) if self._faces else None
        if gallery is None or gallery.count < LEAST_TICKS:
            return None
        usual = gallery.usual
        similarities = {id: face.appearance.similarity(usual) for id, face in self._faces.items()}
        likest = max(similarities, key=similarities.__getitem__)
        taken = {self.recognized.get(observed.face.track) for observed in frame.faces}
        if likest in taken or similarities[likest] < OWNER_SIMILARITY:
            return None
        return likest

    def _keep_only(self, tracks: frozenset[int]) -> None:
        for track in self._recent.keys() - tracks:
            del self._recent[track]
        if not self.recognized.keys() <= tracks:
            self.recognized = {key: id for key, id in self.recognized.items() if key in tracks}


def _whole_faces(frame: ObservedFrame) -> Iterator[tuple[int, Observation]]:
    for observed in frame.faces:
        observation = observed.observation
        if observation and observed.settled and observation.obstruction is None:
            yield observed.face.track, observation
