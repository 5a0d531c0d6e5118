"""A recording's results, held back until its end, when one person can be chosen."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from mien.analysis.choice import FaceChoice, Side, choose_in_photo, side_at
from mien.analysis.records.events import Event
from mien.analysis.records.result_json import FileLine
from mien.common.errors import MienError
from mien.study.recording import Recording, Step

# A photo's or a short clip's results wait in memory, and the rest in a file that has no name.
_KEPT_IN_MEMORY_BYTES = 1 << 20


class Replay:
    """The steps, to go through as often as needed. With a `side`, they hold that person alone.

    Making one analyses the file. If that fails midway, `fault` says why, and the steps before it
    are there.
    """

    def __init__(self, recording: Recording, side: Side | None, spool: IO[str]) -> None:
        self._recording = recording
        self._side = side
        self._spool = spool
        self._choice = FaceChoice(side or "largest")
        self._width_px = 0
        self.fault: MienError | None = None
        self.last_t = 0.0
        try:
            self._record()
        except MienError as error:
            self.fault = error

    def _record(self) -> None:
        for step in self._recording.steps():
            self._spool.write(json.dumps(step) + "\n")
            self.last_t = step.line["t"]
            self._width_px, _ = step.line["size"]
            self._choice.see(step.line)

    def __iter__(self) -> Iterator[Step]:
        chosen = self._choice.tracks()
        self._spool.seek(0)
        for text in self._spool:
            step = Step(*json.loads(text))
            if self._side and self._recording.is_photo:
                _keep_only(choose_in_photo(step.line, self._side), step.line)
            elif self._side:
                _keep_only(chosen, step.line)
            yield step

    def lines(self) -> Iterator[FileLine]:
        return (step.line for step in self)

    def events(self) -> list[Event]:
        if self._side is None:
            return self._recording.events
        chosen = self._choice.tracks()
        return [event for event in self._recording.events if event.track in chosen]

    def portraits(self) -> set[int]:
        """Their tracks. In its first seconds, a portrait's lines look like a person's."""
        return self._choice.portraits()

    def warnings(self) -> list[str]:
        if self._side is None or self._recording.is_photo:
            return self._recording.warnings
        doubts = [
            f"{self._recording.path}: --face {self._side} is track {chosen}. {doubt}"
            for chosen in self._choice.tracks()
            for doubt in self._doubts_about(chosen)
        ]
        return self._recording.warnings + doubts

    def _doubts_about(self, chosen: int) -> Iterator[str]:
        """Reasons why the user may have meant somebody else."""
        if others := self._choice.passed_over():
            noun = "track" if len(others) == 1 else "tracks"
            numbers = ", ".join(map(str, sorted(others)))
            yield (
                f"It leaves out {noun} {numbers}, seen at other times and not recognised as the"
                " same person; without --face you get everybody"
            )
        seat = side_at(self._choice.place_of(chosen).x / self._width_px)
        is_across = {seat, self._side} == {"left", "right"}
        if is_across and self._choice.most_at_once == 1:
            yield (
                f"That person is on the {seat}, and nobody stayed in view beside them;"
                " check that they are the one you mean"
            )


@contextmanager
def replaying(recording: Recording, side: Side | None) -> Iterator[Replay]:
    with tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY_BYTES, "w+", encoding="ascii") as spool:
        replay = Replay(recording, side, spool)
        baseline = recording.baseline
        if baseline and not baseline.is_of(replay.lines()):
            raise replay.fault or MienError(
                f"{recording.path}: the baseline {baseline.source} does not show the person whom"
                f" --face {side} chooses; name a span in which they are in view"
            )
        yield replay


def _keep_only(tracks: set[int], line: FileLine) -> None:
    line["faces"] = [face for face in line["faces"] if face["track"] in tracks]
