"""Adding a recording's frames up: its totals, each person's, and its episodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from mien.analysis.choice import Place, is_person
from mien.analysis.records.events import Event
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.result_json import FaceJson, FileLine
from mien.capture.timeline import is_gap
from mien.study.record import Episode, Person, Totals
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
    return "usable" if any(face["expression"] for face in people) else "unknown"


def score_of(face: FaceJson) -> float | None:
    return face["anxiety"]["score"] if face["anxiety"] else None


def episodes_of(events: Iterable[Event]) -> list[Episode]:
    episodes = [_episode(event) for event in events if event.event == "end"]
    return sorted(episodes, key=lambda episode: (episode.start_s, episode.track))


def _episode(end: Event) -> Episode:
    duration_s = end.duration_s or 0.0
    return Episode(
        track=end.track,
        start_s=round(end.t - duration_s, _DIGITS),
        end_s=round(end.t, _DIGITS),
        duration_s=round(duration_s, _DIGITS),
        peak_score=round(end.score, _DIGITS),
        reason=end.reason,
        cause=str(end.cause),
    )


class _Sums:
    """Of one person's faces, or of everybody's."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        self._covered_s: dict[Coverage, float] = defaultdict(float)
        self._shown_s = dict.fromkeys(labels, 0.0)
        self._scored_s = 0.0
        self._score_sum = 0.0
        self._score_weight_s = 0.0

    def add(self, faces: list[FaceJson], length_s: float) -> None:
        self._covered_s[coverage_of(faces)] += length_s
        scores = [score for score in map(score_of, faces) if score is not None]
        if scores:
            self._scored_s += length_s
            self._score_sum += length_s * sum(scores)
            self._score_weight_s += length_s * len(scores)
        for face in faces:
            if face["expression"]:
                self._shown_s[face["expression"]["label"]] += length_s or _INSTANT_S

    def totals(self, duration_s: float, episodes: list[Episode]) -> Totals:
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
            mean_score=self._mean_score(),
            expression_shares=self._expression_shares(),
        )

    def _mean_score(self) -> float | None:
        if not self._score_weight_s:
            return None
        return round(self._score_sum / self._score_weight_s, _DIGITS)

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

    def person(self, track: int, duration_s: float, episodes: list[Episode]) -> Person:
        own_episodes = [episode for episode in episodes if episode.track == track]
        return Person(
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
    def __init__(self, labels: tuple[str, ...], episodes: list[Episode]) -> None:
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
        for face in filter(is_person, line["faces"]):
            if face["track"] not in self._tracks:
                self._tracks[face["track"]] = _TrackSums(self._labels, line["t"])
            self._tracks[face["track"]].add(face, line, timed.length_s)

    def totals(self) -> Totals:
        return self._everybody.totals(self._duration_s, self.episodes)

    def gap_s(self) -> float:
        return round(self._gap_s, _DIGITS)

    def people(self) -> list[Person]:
        return [
            self._tracks[track].person(track, self._duration_s, self.episodes)
            for track in sorted(self._tracks)
        ]
