"""All that was found in a recording. It is kept, so that other spans need no new analysis."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from mien.analysis.records.events import Event
from mien.common.errors import MienError
from mien.study.measures.head import Turns, head_turns
from mien.study.measures.series import Series
from mien.study.measures.signs import Signs
from mien.study.record import DIGITS, AlertEpisode


@dataclass(frozen=True, eq=False)
class Findings:
    series: Series
    signs: Signs
    episodes: list[AlertEpisode]

    @cached_property
    def turns(self) -> Turns:
        return head_turns(self.series)

    def of_track(self, track: int) -> "Findings":
        episodes = [episode for episode in self.episodes if episode.track == track]
        return Findings(self.series.of_track(track), self.signs.of_track(track), episodes)

    def save(self, path: Path) -> None:
        """The episodes are not in it, since the record has them."""
        np.savez(path, **vars(self.series), **vars(self.signs))

    @classmethod
    def load(cls, path: Path, episodes: list[AlertEpisode]) -> "Findings":
        try:
            with np.load(path) as arrays:
                series = Series(arrays["t"], arrays["length_s"], arrays["faces"])
                return cls(series, Signs(arrays["shown"], arrays["watched"]), episodes)
        except (OSError, EOFError, ValueError, KeyError, BadZipFile) as error:
            raise MienError(f"{path}: damaged; delete it, and run mien again") from error


def episodes_of(events: Iterable[Event]) -> list[AlertEpisode]:
    """Two that overlap are one: their person had two tracks, which have since been joined."""
    ended = [_episode(event) for event in events if event.event == "end"]
    episodes: list[AlertEpisode] = []
    for episode in sorted(ended, key=lambda episode: (episode.track, episode.start_s)):
        if episodes and _overlap(episodes[-1], episode):
            episodes[-1] = _united(episodes[-1], episode)
        else:
            episodes.append(episode)
    return sorted(episodes, key=lambda episode: (episode.start_s, episode.track))


def _overlap(earlier: AlertEpisode, later: AlertEpisode) -> bool:
    return earlier.track == later.track and later.start_s < earlier.end_s


def _united(earlier: AlertEpisode, later: AlertEpisode) -> AlertEpisode:
    last_to_end = max(earlier, later, key=lambda episode: episode.end_s)
    changes = {
        "start_s": earlier.start_s,
        "duration_s": round(last_to_end.end_s - earlier.start_s, DIGITS),
        "peak_score": max(earlier.peak_score, later.peak_score),
    }
    return last_to_end.model_copy(update=changes)


def _episode(end: Event) -> AlertEpisode:
    duration_s = end.duration_s or 0.0
    return AlertEpisode(
        track=end.track,
        start_s=round(end.t - duration_s, DIGITS),
        end_s=round(end.t, DIGITS),
        duration_s=round(duration_s, DIGITS),
        peak_score=round(end.score, DIGITS),
        reason=end.reason,
        cause=str(end.cause),
    )
