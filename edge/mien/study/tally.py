"""Adding a recording's frames up: its totals, each person's, and its episodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from mien.analysis.choice import Place, is_person
from mien.analysis.records.events import Event
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.result_json import FaceJson, FileLine
from mien.capture.timeline import is_gap
from mien.study.record import AlertEpisode, PersonTotals, Totals
from mien.study.recording import Step

Coverage = Literal["usable", "unknown", "empty"]
_DIGITS = 3
# A photo has no length, but its expression must still get a share.
_INSTANT_S = 1e-9


class TimedStep(NamedTuple):
    """A frame that stands for `length_s` of the recording, after which `gap_s` went unwatched."""

    step: Step
    length_s: float
    gap_s: float = 0.0

    def without(self, tracks: set[int]) -> "TimedStep":
        line = self.step.line.copy()
        line["faces"] = [face for face in line["faces"] if face["track"] not in tracks]
        return self._replace(step=self.step._replace(line=line))


def with_lengths(steps: Iterable[Step]) -> Iterator[TimedStep]:
    """Each frame lasts until the next. Before a gap and at the end, as long as the one before."""
    previous = None
    length_s = 0.0
    for step in steps:
        if previous:
            until_next_s = step.line["t"] - previous.line["t"]
            if not is_gap(until_next_s):
                length_s = until_next_s
            elif length_s == 0:
                length_s = GRID_S
            yield TimedStep(previous, length_s, gap_s=until_next_s - length_s)
        previous = step
    if previous:
        yield TimedStep(previous, length_s)


def coverage_of(faces: list[FaceJson]) -> Coverage:
    people = [face for face in faces if is_person(face)]
    if not people:
        return "empty"
    return "usable" if any(map(_is_usable, people)) else "unknown"


def _is_usable(face: FaceJson) -> bool:
    """A face that is partly hidden has an expression, and still cannot be called calm."""
    return face["expression"] is not None and _code_of(face) is None


def _code_of(face: FaceJson) -> str | None:
    return face["anxiety"]["code"] if face["anxiety"] else None


def score_of(face: FaceJson) -> float | None:
    return face["anxiety"]["score"] if face["anxiety"] else None


def episodes_of(events: Iterable[Event]) -> list[AlertEpisode]:
    episodes = [_episode(event) for event in events if event.event == "end"]
    return sorted(episodes, key=lambda episode: (episode.start_s, episode.track))


def _episode(end: Event) -> AlertEpisode:
    duration_s = end.duration_s or 0.0
    return AlertEpisode(
        track=end.track,
        start_s=round(end.t - duration_s, _DIGITS),
        end_s=round(end.t, _DIGITS),
        duration_s=round(duration_s, _DIGITS),
        peak_score=round(end.score, _DIGITS),
        reason=end.reason,
        cause=str(end.cause),
    )


class _Mean:
    """Over time."""

    def __init__(self) -> None:
        self._sum = 0.0
        self._weight_s = 0.0

    def add(self, value: float | None, length_s: float) -> None:
        if value is not None:
            self._sum += value * length_s
            self._weight_s += length_s

    def rounded(self) -> float | None:
        return round(self._sum / self._weight_s, _DIGITS) if self._weight_s else None


class _Sums:
    """Of one person's faces, or of everybody's."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self._covered_s: dict[Coverage, float] = defaultdict(float)
        self._shown_s = dict.fromkeys(labels, 0.0)
        self._scored_s = 0.0
        self._unknown_s: dict[str, float] = defaultdict(float)
        self._score = _Mean()
        self._personal = _Mean()

    def add(self, faces: list[FaceJson], length_s: float) -> None:
        coverage = coverage_of(faces)
        self._covered_s[coverage] += length_s
        if any(score_of(face) is not None for face in faces):
            self._scored_s += length_s
        for face in filter(is_person, faces):
            self._add_face(face, length_s or _INSTANT_S, coverage)

    def _add_face(self, face: FaceJson, length_s: float, coverage: Coverage) -> None:
        if face["expression"]:
            self._shown_s[face["expression"]["label"]] += length_s
        anxiety = face["anxiety"]
        if anxiety is None:
            return
        self._score.add(anxiety["score"], length_s)
        self._personal.add(anxiety["personal"], length_s)
        if anxiety["code"] and coverage == "unknown":
            self._unknown_s[anxiety["code"]] += length_s

    def totals(self, duration_s: float, episodes: list[AlertEpisode]) -> Totals:
        usable_s = self._covered_s["usable"]
        unknown_s = self._covered_s["unknown"]
        return Totals(
            duration_s=round(duration_s, _DIGITS),
            usable_s=round(usable_s, _DIGITS),
            unknown_s=round(unknown_s, _DIGITS),
            empty_s=round(max(duration_s - usable_s - unknown_s, 0.0), _DIGITS),
            scored_s=round(self._scored_s, _DIGITS),
            alerts=len(episodes),
            alert_s=round(sum(episode.duration_s for episode in episodes), _DIGITS),
            mean_score=self._score.rounded(),
            mean_personal=self._personal.rounded(),
            unknown_code=max(self._unknown_s, key=self._unknown_s.__getitem__, default=None),
            expression_shares=self._expression_shares(),
        )

    def _expression_shares(self) -> dict[str, float]:
        all_s = sum(self._shown_s.values())
        if not all_s:
            return {}
        return {label: round(shown_s / all_s, _DIGITS) for label, shown_s in self._shown_s.items()}


class _TrackSums:
    def __init__(self, labels: tuple[str, ...], first_s: float) -> None:
        self._sums = _Sums(labels)
        self._place = Place()
        self._first_s = first_s
        self._last_s = first_s

    def add(self, face: FaceJson, line: FileLine, length_s: float) -> None:
        self._sums.add([face], length_s)
        self._last_s = line["t"] + length_s
        frame_width, frame_height = line["size"]
        x, y, width, height = face["box"]
        self._place.add(
            [x / frame_width, y / frame_height, width / frame_width, height / frame_height]
        )

    def person(self, track: int, duration_s: float, episodes: list[AlertEpisode]) -> PersonTotals:
        own_episodes = [episode for episode in episodes if episode.track == track]
        return PersonTotals(
            track=track,
            first_s=self._first_s,
            last_s=round(self._last_s, _DIGITS),
            x=round(self._place.x, _DIGITS),
            y=round(self._place.y, _DIGITS),
            width=round(self._place.width, _DIGITS),
            height=round(self._place.height, _DIGITS),
            totals=self._sums.totals(duration_s, own_episodes),
        )


class Tally:
    def __init__(self, labels: tuple[str, ...], episodes: list[AlertEpisode]) -> None:
        self._labels = labels
        self._everybody = _Sums(labels)
        self._tracks: dict[int, _TrackSums] = {}
        self._duration_s = 0.0
        self._gap_s = 0.0
        self.episodes = episodes

    def add(self, timed: TimedStep) -> None:
        line = timed.step.line
        self._duration_s += timed.length_s
        self._gap_s += timed.gap_s
        self._everybody.add(line["faces"], timed.length_s)
        for face in line["faces"]:
            if face["track"] not in self._tracks:
                self._tracks[face["track"]] = _TrackSums(self._labels, line["t"])
            self._tracks[face["track"]].add(face, line, timed.length_s)

    def totals(self) -> Totals:
        return self._everybody.totals(self._duration_s, self.episodes)

    def gap_s(self) -> float:
        return round(self._gap_s, _DIGITS)

    def people(self) -> list[PersonTotals]:
        return [
            self._tracks[track].person(track, self._duration_s, self.episodes)
            for track in sorted(self._tracks)
        ]
