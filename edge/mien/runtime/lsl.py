"""Two Lab Streaming Layer outlets, for recording beside other instruments. See docs/lsl.md."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict

from mien import __version__
from mien.analysis.bundle import Bundle
from mien.analysis.records.events import Event
from mien.analysis.records.observation import STATE_NAMES
from mien.analysis.records.results import Face, Result
from mien.analysis.records.rule_events import RuleEvent
from mien.capture.frame import Frame
from mien.common.errors import MienError
from mien.common.extras import needing_extra
from mien.common.text import to_json
from mien.runtime.sink import Sink

with needing_extra("lsl", "--lsl"):
    try:
        import pylsl
    except RuntimeError as error:  # its wheels hold liblsl only for some machines, and not for ARM
        remedy = "install liblsl, and set PYLSL_LIB to its liblsl.so"
        raise MienError(f"--lsl: pylsl cannot load its library; {remedy}") from error

_SHARE = "normalized"


def _units_by_channel(labels: Sequence[str]) -> dict[str, str]:
    """The names are those of a study's frames.csv."""
    return {
        "t": "seconds",
        "people": "count",
        "track": "number",
        "anxiety_score": _SHARE,
        "alert": "boolean",
        **{f"score_{label}": _SHARE for label in labels},
        **{f"head_{angle}": "degrees" for angle in ("yaw", "pitch", "roll")},
        **{f"head_{axis}": "meters" for axis in "xyz"},
        **dict.fromkeys(STATE_NAMES, _SHARE),
        "hand_at_face": "boolean",
        "restless": _SHARE,
    }


def _measures(face: Face) -> dict[str, float | None]:
    measures: dict[str, float | None] = {"track": face.track}
    if face.anxiety and face.anxiety.score is not None:
        measures["anxiety_score"] = face.anxiety.score
        measures["alert"] = face.anxiety.status == "alert"
    if face.expression:
        measures |= {f"score_{label}": score for label, score in face.expression.scores.items()}
    if face.head:
        measures |= {f"head_{name}": value for name, value in face.head._asdict().items()}
    if face.gesture:
        measures |= {"hand_at_face": face.gesture.hand_at_face, "restless": face.gesture.restless}
    return measures | (face.states or {})


def _stream(name: str, kind: str, channels: int, number_format: int) -> pylsl.StreamInfo:
    # With the same source_id after a restart, a recorder finds the stream again by itself.
    return pylsl.StreamInfo(name, kind, channels, pylsl.IRREGULAR_RATE, number_format, name)


class LslOutlets(Sink):
    """`feed_now_s` is the present on the frames' time line, from which their age follows."""

    def __init__(self, device: str, bundle: Bundle, feed_now_s: Callable[[], float]) -> None:
        self._feed_now_s = feed_now_s
        units = _units_by_channel(bundle.classifier.labels)
        self._channels = list(units)

        face = _stream(f"mien-{device}", "Face", len(units), pylsl.cf_double64)
        face.set_channel_labels(self._channels)
        face.set_channel_units(list(units.values()))
        acquisition = face.desc().append_child("acquisition")
        acquisition.append_child_value("manufacturer", "mien")
        acquisition.append_child_value("version", __version__)
        acquisition.append_child_value("bundle_sha256", bundle.sha256)
        markers = _stream(f"mien-{device}-events", "Markers", 1, pylsl.cf_string)
        try:
            self._face = pylsl.StreamOutlet(face)
            self._markers = pylsl.StreamOutlet(markers)
        except RuntimeError as error:
            raise MienError("--lsl: no outlet opens; check the ports in lsl_api.cfg") from error

    def wants_every_frame(self) -> bool:
        return bool(self._face.have_consumers())

    def on_frame(self, frame: Frame, result: Result) -> None:
        people = result.people
        measures = _measures(people[0]) if people else {}
        measures |= {"t": frame.t, "people": len(people)}
        values = [measures.get(channel) for channel in self._channels]
        sample = [math.nan if value is None else value for value in values]
        self._face.push_sample(sample, self._timestamp(frame.t))

    def on_events(self, events: Sequence[Event]) -> None:
        self._mark(events)

    def on_rule_events(self, events: Sequence[RuleEvent]) -> None:
        self._mark(events)

    def _mark(self, events: Sequence[Event | RuleEvent]) -> None:
        for event in events:
            self._markers.push_sample([to_json(asdict(event))], self._timestamp(event.t))

    def _timestamp(self, t: float) -> float:
        return float(pylsl.local_clock()) - (self._feed_now_s() - t)
