"""What `mien analyze` does with one file: what a job is, and those that give frames alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from mien.common.text import to_json
from mien.study.recording import Recording, Step
from mien.study.replay import replaying
from mien.study.settings import Settings
from mien.study.spool import write_step
from mien.study.tables.frames import FrameTable


@dataclass(frozen=True)
class Notice:
    """Something about a file that the user should know, and that is no fault."""

    text: str


class Job(Protocol):
    settings: Settings

    def outputs(self, recording: Recording) -> Iterator[str | Notice]:
        """Lines for standard output, and notices. A bad file raises MienError."""


class LinesJob:
    """Gives a line for each frame, in JSON or CSV."""

    def __init__(self, settings: Settings, *, as_csv: bool) -> None:
        self.settings = settings
        self.table = FrameTable(settings) if as_csv else None

    def outputs(self, recording: Recording) -> Iterator[str | Notice]:
        if recording.take.side is None:
            yield from self._lines(recording.steps())
            yield from map(Notice, recording.warnings)
            return
        with replaying(recording) as replay:
            yield from self._lines(replay)
            yield from map(Notice, replay.warnings())
            if replay.fault:
                raise replay.fault

    def _lines(self, steps: Iterable[Step]) -> Iterator[str]:
        for step in steps:
            if not step.listed:
                continue
            if self.table:
                yield from self.table.csv_lines(step)
            else:
                yield to_json(step.line)


class SpoolJob:
    """Writes a take's listed steps to a file under `root`. Its one line is that file's path."""

    def __init__(self, settings: Settings, root: Path) -> None:
        self.settings = settings
        self._root = root

    def outputs(self, recording: Recording) -> Iterator[str | Notice]:
        path = self._root / recording.take.folder
        with replaying(recording) as replay:
            if replay.fault:
                raise replay.fault
            with path.open("wb") as file:
                for step in replay:
                    if step.listed:
                        write_step(file, step)
            yield from map(Notice, replay.warnings())
        yield str(path)
