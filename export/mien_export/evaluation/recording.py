"""What the device's pipeline hands to its anxiety code, kept so that it can be judged again."""

from collections.abc import Iterable

from mien.analysis.bundle import Bundle
from mien.analysis.face.observer import Observer
from mien.analysis.face.track import Tracker
from mien.analysis.records.observation import ROUNDING_S, Observation
from mien.common.arrays import Pixels

# A time, and each readable face's track and Observation.
Tick = tuple[float, list[tuple[int, Observation]]]


class Recorder:
    def __init__(self, bundle: Bundle) -> None:
        self._observer = Observer(Tracker(max_faces=4), bundle.features.crop_format)
        self._features = bundle.features.start()

    def record(self, frames: Iterable[tuple[float, Pixels]], every_s: float = 0.0) -> list[Tick]:
        """With `every_s`, only the first frame of each such stretch is shown."""
        self._observer.reset()
        ticks, due_s = [], 0.0
        for t, pixels in frames:
            if t + ROUNDING_S < due_s:
                continue
            due_s = every_s and ((t + ROUNDING_S) // every_s + 1) * every_s
            is_tick, sightings = self._observer.is_tick(t), self._observer.step(pixels, t)
            observed = [
                (
                    s.track,
                    Observation(s.states, s.steady_head, self._features(s.face.crop), s.gesture),
                )
                for s in sightings
                if s.states is not None and s.steady_head is not None
            ]
            ticks += [(t, observed)] if is_tick or observed else []
        return ticks
