"""`mien analyze --out` on one file: its frames, its record, its summary and its annotated copy."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from mien.common.clock import utc_now
from mien.common.text import to_json
from mien.study.annotated import write_annotated_photos, write_annotated_video
from mien.study.folder import StudyFolder
from mien.study.jobs import Notice
from mien.study.names import FRAME_LINES, FRAME_TABLE, RECORD, SUMMARY
from mien.study.record import Record
from mien.study.recording import Recording
from mien.study.replay import Replay, replaying
from mien.study.settings import Settings
from mien.study.summary import SummaryPage
from mien.study.tables import FrameTable, as_unicode
from mien.study.tally import Tally, episodes_of, with_lengths


class FolderJob:
    """Writes a recording's folder of results, and gives that folder's path as its one line."""

    def __init__(self, settings: Settings, study: StudyFolder, *, with_video: bool) -> None:
        self.settings = settings
        self._study = study
        self._with_video = with_video
        self._table = FrameTable(settings.labels)

    def outputs(self, recording: Recording) -> Iterator[str | Notice]:
        # Taken first, so that a file that is still being copied is done again the next time.
        files = self._study.sources.describe(self.settings.files_read_for(recording.path))
        fingerprint = self._study.sources.fingerprint(files)

        with replaying(recording, self.settings.face) as replay:
            if replay.fault:
                raise replay.fault
            with self._study.drafting(recording.path) as draft:
                tally, summary = self._write_frames(replay, draft)
                record = Record(
                    source=as_unicode(recording.path),
                    fingerprint=fingerprint,
                    files=files,
                    time=utc_now(),
                    settings=self.settings.as_dict(),
                    totals=tally.totals(),
                    gap_s=tally.gap_s(),
                    people=tally.people(),
                    episodes=tally.episodes,
                    warnings=_without_path(recording.path, replay.warnings()),
                )
                self._finish(draft, record, summary, recording, replay)
            yield from map(Notice, replay.warnings())
        yield str(self._study.place_of(recording.path))

    def _write_frames(self, replay: Replay, draft: Path) -> tuple[Tally, SummaryPage]:
        """Write both files of frames, and add the frames up on the way."""
        tally = Tally(self.settings.labels, episodes_of(replay.events()))
        summary = SummaryPage(replay.last_t, self.settings.labels)
        portraits = replay.portraits()
        with _create(draft / FRAME_LINES) as lines, _create(draft / FRAME_TABLE) as table:
            table.write(self._table.header + "\n")
            for timed in with_lengths(replay):
                people_only = timed.without(portraits)
                tally.add(people_only)
                summary.add(people_only)
                if timed.step.listed:
                    lines.write(to_json(timed.step.line) + "\n")
                    table.writelines(row + "\n" for row in self._table.rows(timed.step.line))
        return tally, summary

    def _finish(
        self,
        draft: Path,
        record: Record,
        summary: SummaryPage,
        recording: Recording,
        replay: Replay,
    ) -> None:
        with _create(draft / SUMMARY) as file:
            file.write(summary.html(record))
        with _create(draft / RECORD) as file:
            file.write(record.model_dump_json(indent=1, by_alias=True) + "\n")
        if self._with_video:
            write = write_annotated_photos if recording.is_photo else write_annotated_video
            write(recording.path, replay.lines(), draft)
        # For a photo this would take longer than its analysis. A power cut leaves such small files
        # whole or empty, and a result with an empty file is made again.
        if not recording.is_photo:
            _sync_files(draft)


def _create(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", newline="")


def _sync_files(folder: Path) -> None:
    for path in folder.iterdir():
        with path.open("ab") as file:
            os.fsync(file.fileno())


def _without_path(path: str, warnings: list[str]) -> list[str]:
    return [warning.removeprefix(f"{path}: ") for warning in warnings]
