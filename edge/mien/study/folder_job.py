"""`mien analyze --out` on one file: its frames, its findings, its record and its reports."""

import os
from collections.abc import Iterator
from pathlib import Path

from mien.common.clock import utc_now
from mien.common.text import to_json
from mien.study import names
from mien.study.drafts import drafting
from mien.study.jobs import Notice
from mien.study.measures.findings import Findings, episodes_of
from mien.study.measures.repeats import warnings_of_repeats
from mien.study.measures.series import Series, SeriesBuilder
from mien.study.measures.signs import find_signs
from mien.study.measures.totals import people_in, sums_of, totals_of
from mien.study.record import DIGITS, Record, SourceFile
from mien.study.recording import Recording
from mien.study.replay import Replay, replaying
from mien.study.reports.annotated import write_annotated_photos, write_annotated_video
from mien.study.reports.elan import elan_document
from mien.study.reports.methods import library_versions
from mien.study.reports.summary import SummaryPage
from mien.study.settings import Settings
from mien.study.sources import Sources
from mien.study.tables.csv_text import as_unicode
from mien.study.tables.frames import FrameTable, frame_writer
from mien.study.tables.signs import signs_table
from mien.study.take import Take


class FolderJob:
    """Writes a take's folder of results under `root`, and gives its name as its one line."""

    def __init__(self, settings: Settings, root: Path, *, with_video: bool) -> None:
        self.settings = settings
        self._root = root.absolute()
        self._sources = Sources(root)
        self._with_video = with_video
        self._table = FrameTable(settings)
        self._writing_frames = frame_writer(parquet=settings.parquet)

    def outputs(self, recording: Recording) -> Iterator[str | Notice]:
        take = recording.take
        # Taken first, so that a file that is still being copied is done again the next time.
        files = self._sources.describe(take.files())
        fingerprint = self._sources.fingerprint(files)

        with replaying(recording) as replay:
            if replay.fault:
                raise replay.fault
            with drafting(self._root / take.folder) as draft:
                series, summary = self._write_frames(replay, draft)
                findings = Findings(series, find_signs(series), episodes_of(replay.events()))
                record = self._record(take, replay, findings, files, fingerprint)
                _write(draft / names.SUMMARY, summary.html(record))
                _write(draft / names.RECORD, record.model_dump_json(indent=1) + "\n")
                if recording.is_photo:
                    self._finish_photo(take, replay, draft)
                else:
                    self._finish_video(take, replay, findings, draft)
            yield from (Notice(f"{take.path}: {warning}") for warning in record.warnings)
        yield take.folder

    def _write_frames(self, replay: Replay, draft: Path) -> tuple[Series, SummaryPage]:
        """Write both files of frames, and gather the frames' numbers on the way."""
        builder = SeriesBuilder(self.settings.labels)
        summary = SummaryPage(replay.last_t, self.settings.labels)
        portraits = replay.choice.portraits()
        with (
            (draft / names.FRAME_LINES).open("w", encoding="utf-8", newline="") as lines,
            self._writing_frames(self._table, draft / self.settings.frame_table_name) as write_rows,
        ):
            for step in replay:
                # In its first seconds, a portrait's lines look like a person's.
                people_only = step.only(step.tracks() - portraits).line
                builder.add(people_only)
                summary.add(people_only)
                if step.listed:
                    lines.write(to_json(step.line) + "\n")
                    write_rows(step)
        return builder.series(), summary

    def _record(
        self,
        take: Take,
        replay: Replay,
        findings: Findings,
        files: list[SourceFile],
        fingerprint: str,
    ) -> Record:
        labels = self.settings.labels
        sums = sums_of(findings, labels)
        warnings = [warning.removeprefix(f"{take.path}: ") for warning in replay.warnings()]
        return Record(
            source=as_unicode(take.source),
            fingerprint=fingerprint,
            files=files,
            time=utc_now(),
            settings=self.settings.as_dict(),
            libraries=library_versions(),
            face=take.face,
            baseline=take.baseline_text,
            track=min(replay.choice.tracks(), default=None),
            staying_people=replay.choice.staying_people,
            totals=totals_of(sums, labels),
            gap_s=round(sums.gap_s, DIGITS),
            people=people_in(findings, labels),
            episodes=findings.episodes,
            warnings=[*warnings, *warnings_of_repeats(findings)],
        )

    def _finish_photo(self, take: Take, replay: Replay, draft: Path) -> None:
        """Its files are not synced, which would take longer than its analysis.

        A power cut leaves such small files whole or empty, and an empty one is made again.
        """
        if self._with_video:
            write_annotated_photos(take.path, replay.lines(), draft)

    def _finish_video(self, take: Take, replay: Replay, findings: Findings, draft: Path) -> None:
        findings.save(draft / names.FINDINGS)
        _write(draft / names.SIGN_TABLE, signs_table(take.source, findings.signs))
        annotations = elan_document(findings, Path(take.path), self._root / take.folder, utc_now())
        (draft / names.ELAN).write_bytes(annotations)
        if self._with_video:
            write_annotated_video(take.path, replay.lines(), draft)
        for path in draft.iterdir():
            with path.open("ab") as file:
                os.fsync(file.fileno())


def _write(path: Path, text: str) -> None:
    path.write_bytes(text.encode())
