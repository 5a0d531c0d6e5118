"""Frames in, results and events out. It reads no clock, and does no I/O once it is made."""

import logging
import math
from dataclasses import replace
from pathlib import Path

from mien.analysis.bundle import Bundle, read_bundle
from mien.analysis.expression.examples import Examples
from mien.analysis.face.model_files import FaceModels
from mien.analysis.face.reidentify import REMEMBER_S, Gallery
from mien.analysis.imaging.inference import Models
from mien.analysis.judging import CAMERA_LOST_S, Judge
from mien.analysis.observing.pictures import as_bgr
from mien.analysis.observing.reading import FaceReader
from mien.analysis.observing.seeing import FaceObserver
from mien.analysis.owners import Owners
from mien.analysis.records.events import Cause, Event
from mien.analysis.records.frames import ObservedFrame, Reading
from mien.analysis.records.results import Result
from mien.analysis.settings import Analysis
from mien.common.arrays import Pixels
from mien.common.errors import MienError

log = logging.getLogger(__name__)


class Pipeline:
    """The analysis of one camera or recording, on one thread. Times are seconds and only rise.

    A `step` observes a frame, and hands the numbers to the `judge`. Someone who has left keeps
    their track if they are back within `remember_s`. Pipelines that are given the same `models`
    share their memory. A `detailed` one measures the eyes and runs every network in every frame.
    In `recorded` frames, a face whose picture stalls is not read.
    """

    def __init__(
        self,
        bundle: Bundle | str | Path | None = None,
        analysis: Analysis | None = None,
        *,
        remember_s: float = REMEMBER_S,
        models: Models | None = None,
        detailed: bool = False,
        recorded: bool = False,
    ) -> None:
        self.bundle = bundle if isinstance(bundle, Bundle) else read_bundle(bundle)
        if not self.bundle.cascade:
            log.warning("this bundle has no cascade: it reads expression, and raises no alerts")
        analysis = analysis or Analysis()
        self.models = models or Models()
        self._observer = FaceObserver(
            self.bundle.features.crop_format,
            analysis,
            remember_s,
            models=FaceModels(self.models, self.bundle.face_files),
            detailed=detailed,
            recorded=recorded,
        )
        self._reader = FaceReader(self.bundle, self.models, every_part_always=detailed)
        self.judge = Judge(self.bundle.cascade, analysis.sensitivity)
        self.owners = Owners(self._observer.gallery_of)
        self._last_frame_s = -math.inf

    @property
    def readings(self) -> dict[int, Reading]:
        """What the last frame's expressions were read from, by track."""
        return self._reader.readings

    @property
    def is_crowded(self) -> bool:
        """Whether a face is in view that is in no result, since `max_faces` is reached."""
        return self._observer.is_crowded

    @property
    def examples(self) -> Examples | None:
        """The faces that the user taught."""
        return self._reader.examples

    @examples.setter
    def examples(self, examples: Examples | None) -> None:
        self._reader.examples = examples

    # The flags are not keyword-only, since released programs may pass them by position.
    def step(
        self, frame: Pixels, t: float, thorough: bool = False, sparing: bool = False
    ) -> Result:
        """Analyse one uint8 frame, in BGR, BGRA or grey, captured at `t`.

        `thorough` also finds small faces in a large picture. It is for photos: too slow for video.
        `sparing` reads expression only at ticks.
        """
        observed = self.observe(frame, t, thorough=thorough, sparing=sparing)
        result = self.judge.step(observed)
        for track, resting in self.owners.see(observed).items():
            self.judge.start_baseline(track, resting)
        return result

    def observe(
        self, frame: Pixels, t: float, *, thorough: bool = False, sparing: bool = False
    ) -> ObservedFrame:
        """The first half of `step`. What it returns can be kept, and judged later."""
        frame = as_bgr(frame)
        t = float(t)
        if not (math.isfinite(t) and t > self._last_frame_s):
            raise MienError(f"t: want a time after the last frame's {self._last_frame_s}, got {t}")
        self._lose_sight_after_a_gap(t)
        self._last_frame_s = t
        seen = self._observer.see(frame, t, thorough=thorough)
        return self._reader.read(seen, sparing=sparing)

    def gallery_of(self, track: int) -> Gallery | None:
        """How the person of this track looks, if they are remembered and have been seen well."""
        return self._observer.gallery_of(track)

    def needs(self, t: float) -> bool:
        """Whether alerts depend on a frame at `t`. Four a second do; the rest can be left out."""
        return self._observer.is_tick(t)

    def tick(self, t: float) -> list[Event]:
        """Let time pass with no frame, so that a dead camera ends its alerts."""
        self._lose_sight_after_a_gap(t)
        return self.judge.advance_to(t)

    def adjust(self, analysis: Analysis) -> None:
        """Take up its `sensitivity` and `ignore`. Tracks, baselines and open alerts go on."""
        self.judge.set_sensitivity(analysis.sensitivity)
        self._observer.ignore_zones(analysis.ignore)

    def recalibrate(self, cause: Cause = "restarted") -> list[Event]:
        """End every open alert, and forget every face. Their track numbers are not used again."""
        self._observer.forget()
        self.owners.forget_tracks()
        self._reader.forget()
        return self.judge.close(cause)

    def close(self, cause: Cause = "stopped") -> list[Event]:
        """End every open alert. The next `step` begins a new recording, with any `t`."""
        self._observer.reset()
        self.owners.forget_tracks()
        self._reader.forget()
        self._last_frame_s = -math.inf
        return self.judge.close(cause)

    def read_photo(self, picture: Pixels, *, with_hands: bool = True) -> Result:
        """What a `thorough` step gives after `close`, but sooner: nobody is kept for a next frame.

        Without `with_hands`, none is looked for, and so none is reported at a face.
        """
        picture = as_bgr(picture)
        events = self.close()
        seen = self._observer.see_photo(picture, with_hands=with_hands)
        result = self.judge.step(self._reader.read(seen))
        return replace(result, events=tuple(events))

    def read_crop(self, picture: Pixels) -> Result:
        """The expression of a picture that is one face crop. A blank one has no face."""
        picture = as_bgr(picture)
        height_px, width_px = picture.shape[:2]
        face = self._reader.read_crop(picture)
        return Result(0.0, (width_px, height_px), (face,) if face else ())

    def _lose_sight_after_a_gap(self, t: float) -> None:
        """By then, the face in the same place may be somebody else's."""
        if t - self._last_frame_s >= CAMERA_LOST_S:
            self._observer.lose_sight()
            self._reader.forget()
