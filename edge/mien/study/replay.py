"""A recording's results, held back until its end, when one person can be chosen."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from mien.analysis.choice import FaceChoice, choose_in_photo, side_at
from mien.analysis.records.events import Event
from mien.analysis.records.result_json import FileLine
from mien.common.errors import MienError
from mien.study.recording import Recording, Step
from mien.study.spool import read_steps, write_step

# A photo's or a short clip's results wait in memory, and the rest in a file that has no name.
_KEPT_IN_MEMORY_BYTES = 1 << 20


class Replay:
    """The steps, to go through as often as needed. They hold a chosen person alone.

    Making one analyses the file. If that fails midway, `fault` says why, and the steps before it
    are there.
    """

    def __init__(self, recording: Recording, spool: IO[bytes]) -> None:
        self._recording = recording
        self._side = recording.take.side
        self._spool = spool
        self._width_px = 0
        self.choice = FaceChoice(self._side or "largest")
        self.fault: MienError | None = None
        self.last_t = 0.0
        try:
            self._record()
        except MienError as error:
            self.fault = error
        if recording.merges:
            self._choose_again()

    def _record(self) -> None:
        for step in self._recording.steps():
            write_step(self._spool, step)
            self.last_t = step.line["t"]
            self._width_px, _ = step.line["size"]
            self.choice.see(step.line)

    def _choose_again(self) -> None:
        self.choice = FaceChoice(self._side or "largest")
        for step in self._with_everybody():
            self.choice.see(step.line)

    def _with_everybody(self) -> Iterator[Step]:
        self._spool.seek(0)
        for step in read_steps(self._spool, self._recording.settings.wide_columns):
            self._recording.merges.renumber(step.line)
            yield step

    def __iter__(self) -> Iterator[Step]:
        chosen = self.choice.tracks()
        for step in self._with_everybody():
            if self._side is None:
                yield step
            elif self._recording.is_photo:
                yield step.only(choose_in_photo(step.line, self._side))
            else:
                yield step.only(chosen)

    def lines(self) -> Iterator[FileLine]:
        return (step.line for step in self)

    def events(self) -> list[Event]:
        track_of = self._recording.merges.track_of
        events = [replace(event, track=track_of(event.track)) for event in self._recording.events]
        if self._side is None:
            return events
        chosen = self.choice.tracks()
        return [event for event in events if event.track in chosen]

    def warnings(self) -> list[str]:
        if self._recording.is_photo:
            return self._recording.warnings
        if self._side is None:
            return self._recording.warnings + self._doubts_about_the_count()
        doubts = [
            f"{self._recording.path}: --face {self._side} is track {chosen}. {doubt}"
            for chosen in self.choice.tracks()
            for doubt in self._doubts_about(chosen)
        ]
        return self._recording.warnings + doubts

    def _doubts_about_the_count(self) -> list[str]:
        sharers = self.choice.seat_sharers()
        if not sharers:
            return []
        return [
            f"{self._recording.path}: {_tracks_text(sharers)} take one seat in turn. They count as"
            " different people, but may be one whose look changed"
        ]

    def _doubts_about(self, chosen: int) -> Iterator[str]:
        """Reasons why the user may have meant somebody else."""
        if others := self.choice.passed_over():
            yield (
                f"It leaves out {_tracks_text(others)}, seen at other times and not recognised as"
                " the same person; without --face you get everybody"
            )
        seat = side_at(self.choice.place_of(chosen).x / self._width_px)
        is_across = {seat, self._side} == {"left", "right"}
        if is_across and self.choice.most_at_once == 1:
            yield (
                f"That person is on the {seat}, and nobody stayed in view beside them;"
                " check that they are the one you mean"
            )


def _tracks_text(tracks: set[int]) -> str:
    noun = "track" if len(tracks) == 1 else "tracks"
    return f"{noun} {', '.join(map(str, sorted(tracks)))}"


@contextmanager
def replaying(recording: Recording) -> Iterator[Replay]:
    take = recording.take
    with tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY_BYTES) as spool:
        replay = Replay(recording, spool)
        baseline = None if take.has_baseline_elsewhere else recording.baseline
        if baseline and not baseline.is_of(replay.lines()):
            raise replay.fault or MienError(
                f"{take.path}: the baseline {take.baseline} does not show the person whom"
                f" --face {take.side} chooses; name a span in which they are in view"
            )
        yield replay
