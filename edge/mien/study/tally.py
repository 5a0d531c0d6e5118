"""A recording's totals and episodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import BaseModel

from mien.analysis.choice import is_person
from mien.analysis.records.result_json import FileLine
from mien.study.recording import Step

Coverage = Literal["usable", "unknown", "empty"]


class Episode(BaseModel):
    track: int
    start_s: float
    end_s: float
    duration_s: float
    peak_score: float
    reason: str
    cause: str


class Totals(BaseModel):
    """Usable, unknown and empty add up to the duration. Means are over time and faces."""

    duration_s: float
    usable_s: float
    unknown_s: float
    empty_s: float
    scored_s: float
    alerts: int
    alert_s: float
    mean_score: float | None
    expression_shares: dict[str, float]


def coverage_of(line: FileLine) -> Coverage:
    people = [face for face in line["faces"] if is_person(face)]
    return (
        "usable" if any(face["expression"] for face in people) else "unknown" if people else "empty"
    )


def with_lengths(steps: Iterable[Step]) -> Iterator[tuple[FileLine, float]]:
    """Each frame lasts until the next, and the last as long as the one before it."""
    previous, length_s = None, 0.0
    for line in (step["line"] for step in steps):
        if previous and line["frame"] != previous["frame"]:
            yield previous, (length_s := line["t"] - previous["t"])
        previous = line
    if previous:
        yield previous, length_s


def episodes_of(steps: Iterable[Step]) -> list[Episode]:
    episodes = [
        Episode(
            track=end["track"],
            start_s=round(end["t"] - end["duration_s"], 3),
            end_s=round(end["t"], 3),
            duration_s=round(end["duration_s"], 3),
            peak_score=round(end["score"], 3),
            reason=end["reason"],
            cause=end["cause"],
        )
        for step in steps
        for end in step["events"]
        if end["event"] == "end"
    ]
    return sorted(episodes, key=lambda episode: (episode.start_s, episode.track))


def totals_of(steps: Iterable[Step], episodes: list[Episode], labels: tuple[str, ...]) -> Totals:
    seconds: dict[str, float] = defaultdict(float)
    shown_s, score_sum, score_weight = dict.fromkeys(labels, 0.0), 0.0, 0.0
    for line, length_s in with_lengths(steps):
        seconds[coverage_of(line)] += length_s
        judged = [face["anxiety"]["score"] for face in line["faces"] if face["anxiety"]]
        scores = [score for score in judged if score is not None]
        seconds["scored"] += length_s * bool(scores)
        score_sum += length_s * sum(scores)
        score_weight += length_s * len(scores)
        for expression in filter(None, (face["expression"] for face in line["faces"])):
            shown_s[expression["label"]] += length_s or 1e-9  # a photo has no length
    all_shown_s = sum(shown_s.values())
    return Totals(
        duration_s=round(seconds["usable"] + seconds["unknown"] + seconds["empty"], 3),
        usable_s=round(seconds["usable"], 3),
        unknown_s=round(seconds["unknown"], 3),
        empty_s=round(seconds["empty"], 3),
        scored_s=round(seconds["scored"], 3),
        alerts=len(episodes),
        alert_s=round(sum(episode.duration_s for episode in episodes), 3),
        mean_score=round(score_sum / score_weight, 3) if score_weight else None,
        expression_shares={
            label: round(s / all_shown_s, 3) for label, s in shown_s.items() if all_shown_s
        },
    )
