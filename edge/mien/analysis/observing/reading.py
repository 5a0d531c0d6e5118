"""Reading the faces that were seen with a bundle: their features and their expression."""

from dataclasses import dataclass

from mien.analysis.bundle import Bundle
from mien.analysis.expression.classifier import softmax
from mien.analysis.expression.examples import Examples
from mien.analysis.expression.reader import ExpressionReader
from mien.analysis.face.align import whole_crop
from mien.analysis.records.frames import ObservedFace, ObservedFrame, Reading, SeenFace, SeenFrame
from mien.analysis.records.observation import STATE_NAMES, Observation
from mien.analysis.records.results import Expression, Face
from mien.common.arrays import Floats, Pixels

CROP_TRACK = 1


@dataclass(eq=False)
class _Track:
    reader: ExpressionReader
    expression: Expression | None = None


class FaceReader:
    """`examples` are the faces that the user taught. `readings` are those of the last frame."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._features = bundle.features.start()
        self._tracks: dict[int, _Track] = {}
        self.examples: Examples | None = None
        self.readings: dict[int, Reading] = {}

    def forget(self) -> None:
        self._tracks = {}
        self.readings = {}

    def read(self, frame: SeenFrame, *, sparing: bool = False) -> ObservedFrame:
        """With `sparing`, a face keeps its last expression between ticks."""
        self.readings = {}
        faces = tuple(self._read_face(seen, frame.t, sparing=sparing) for seen in frame.faces)
        for track in self._tracks.keys() - frame.remembered:
            del self._tracks[track]
        return ObservedFrame(frame.t, frame.size, faces, frame.remembered)

    def read_crop(self, picture_bgr: Pixels) -> Face | None:
        """A picture that is one face and nothing else. A blank one has no face."""
        self.readings = {}
        crop = whole_crop(picture_bgr, self._bundle.features.crop_format)
        if crop.min() == crop.max():
            return None
        features = self._features(crop)
        self.readings[CROP_TRACK] = Reading(crop, features)
        logits = self._bundle.classifier.logits(features)
        scores = self.examples.scores(logits, features) if self.examples else softmax(logits)
        height_px, width_px = picture_bgr.shape[:2]
        return Face(CROP_TRACK, (0, 0, width_px, height_px), self._labelled(scores))

    def _read_face(self, seen: SeenFace, t: float, *, sparing: bool) -> ObservedFace:
        if seen.states is None:
            face = Face(seen.track, seen.box, head=seen.head, gesture=seen.gesture)
            return ObservedFace(face, unreadable=seen.unreadable)

        track = self._track(seen.track)
        observation = None
        may_skip = sparing and seen.steady_head is None and track.expression is not None
        if not may_skip:
            features = self._features(seen.crop)
            scores = track.reader.scores(features, seen.states, t, self.examples)
            track.expression = self._labelled(scores)
            self.readings[seen.track] = Reading(seen.crop, features)
            if seen.steady_head is not None:
                share = track.reader.ease(scores)
                observation = Observation(
                    seen.states, seen.steady_head, features, seen.gesture, share
                )

        states = dict(zip(STATE_NAMES, seen.states.tolist(), strict=True))
        face = Face(seen.track, seen.box, track.expression, seen.head, states, None, seen.gesture)
        return ObservedFace(face, observation=observation, settled=seen.settled)

    def _track(self, number: int) -> _Track:
        if number not in self._tracks:
            reader = ExpressionReader(self._bundle.classifier, self._bundle.camera)
            self._tracks[number] = _Track(reader)
        return self._tracks[number]

    def _labelled(self, scores: Floats) -> Expression:
        return Expression(dict(zip(self._bundle.classifier.labels, scores.tolist(), strict=True)))
