"""Reading the faces that were seen with a bundle: their features and their expression."""

from dataclasses import dataclass

from mien.analysis.bundle import Bundle
from mien.analysis.expression.classifier import softmax
from mien.analysis.expression.examples import Examples
from mien.analysis.expression.features import TrackFeatures
from mien.analysis.expression.reader import ExpressionReader
from mien.analysis.face.align import whole_crop
from mien.analysis.imaging.inference import Models
from mien.analysis.observing.observations import observed_face, obstruction_of, visible_states
from mien.analysis.records.frames import ObservedFace, ObservedFrame, Reading, SeenFace, SeenFrame
from mien.analysis.records.observation import tick_number
from mien.analysis.records.results import Expression, Face
from mien.common.arrays import Floats, Pixels

CROP_TRACK = 1


@dataclass(eq=False)
class _Track:
    features: TrackFeatures
    reader: ExpressionReader
    expression: Expression | None = None
    last_tick: float | None = None


class FaceReader:
    """`examples` are the faces that the user taught. `readings` are those of the last frame.

    Between ticks only the first network runs, unless `every_part_always` is set.
    """

    def __init__(
        self, bundle: Bundle, models: Models | None = None, *, every_part_always: bool = False
    ) -> None:
        self._every_part_always = every_part_always
        self._bundle = bundle
        self._extractor = bundle.features.start(models)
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
        return ObservedFrame(frame.t, frame.size, faces, frame.remembered, frame.merged)

    def read_crop(self, picture_bgr: Pixels) -> Face | None:
        """A picture that is one face and nothing else. A blank one has no face."""
        self.readings = {}
        crop = whole_crop(picture_bgr, self._bundle.features.crop_format)
        if crop.min() == crop.max():
            return None
        features = self._extractor(crop)
        self.readings[CROP_TRACK] = Reading(crop, features)
        logits = self._bundle.classifier.logits(features)
        scores = self.examples.scores(logits, features) if self.examples else softmax(logits)
        height_px, width_px = picture_bgr.shape[:2]
        return Face(CROP_TRACK, (0, 0, width_px, height_px), self._labelled(scores))

    def _read_face(self, seen: SeenFace, t: float, *, sparing: bool) -> ObservedFace:
        if seen.states is None:
            return observed_face(seen)

        track = self._track(seen.track)
        is_first_of_its_tick = tick_number(t) != track.last_tick
        is_tick = seen.can_be_judged or is_first_of_its_tick or self._every_part_always
        track.last_tick = tick_number(t)
        if sparing and not is_tick:
            return observed_face(seen, expression=track.expression)

        features = track.features(seen.crop, is_tick=is_tick)
        states = visible_states(seen.states, obstruction_of(seen))
        scores = track.reader.scores(features, states, t, self.examples, is_tick=is_tick)
        track.expression = self._labelled(scores)
        self.readings[seen.track] = Reading(seen.crop, features)
        return observed_face(seen, features, track.expression)

    def _track(self, number: int) -> _Track:
        if number not in self._tracks:
            reader = ExpressionReader(self._bundle.classifier, self._bundle.camera)
            self._tracks[number] = _Track(TrackFeatures(self._extractor), reader)
        return self._tracks[number]

    def _labelled(self, scores: Floats) -> Expression:
        return Expression(dict(zip(self._bundle.classifier.labels, scores.tolist(), strict=True)))
