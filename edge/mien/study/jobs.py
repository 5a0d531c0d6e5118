"""What `mien analyze` does with one file: lines for standard output, or a folder of results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mien.analysis.pipeline import Pipeline
from mien.common.clock import utc_now
from mien.common.text import to_json
from mien.study.folder import StudyFolder, fingerprint
from mien.study.page import summary_page
from mien.study.record import RECORD, Record
from mien.study.recording import Progress, Step, all_steps, replayable
from mien.study.settings import Settings
from mien.study.tables import csv_header, frame_columns, frame_rows
from mien.study.tally import episodes_of, totals_of
from mien.study.video import write_annotated


@dataclass(frozen=True, eq=False)
class LinesJob:
    settings: Settings
    as_csv: bool

    def header(self) -> list[str]:
        return [csv_header(frame_columns(self.settings.bundle.classifier.labels))] * self.as_csv

    def rows(self, steps: Iterable[Step]) -> Iterator[str]:
        columns = frame_columns(self.settings.bundle.classifier.labels)
        for line in (step["line"] for step in steps if step["listed"]):
            yield from frame_rows(columns, line) if self.as_csv else [to_json(line)]

    def lines(self, pipeline: Pipeline, path: str, done: Progress) -> Iterator[str]:
        steps = all_steps(pipeline, path, self.settings, done)
        if self.settings.face is None:
            yield from self.rows(steps)
        else:
            with replayable(steps, self.settings) as replay:
                yield from self.rows(replay())


def _write_lines(path: Path, *parts: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for lines in parts:
            file.writelines(f"{line}\n" for line in lines)


@dataclass(frozen=True, eq=False)
class FolderJob:
    """Its one line is the folder that it wrote."""

    settings: Settings
    study: StudyFolder
    with_video: bool

    def lines(self, pipeline: Pipeline, path: str, done: Progress) -> Iterator[str]:
        settings, labels = self.settings, self.settings.bundle.classifier.labels
        before = fingerprint(path, settings)
        steps = all_steps(pipeline, path, settings, done)
        with replayable(steps, settings) as replay, self.study.drafting(path) as draft:
            for name, as_csv in (("frames.jsonl", False), ("frames.csv", True)):
                job = LinesJob(settings, as_csv)
                _write_lines(draft / name, job.header(), job.rows(replay()))
            episodes = episodes_of(replay())
            record = Record(
                source=path.encode(errors="backslashreplace").decode(),
                fingerprint=before,
                time=utc_now(),
                settings=settings.as_dict(),
                totals=totals_of(replay(), episodes, labels),
                episodes=episodes,
            )
            _write_lines(draft / "summary.html", [summary_page(record, replay(), labels)])
            if self.with_video:
                frames, last_s = max((s["line"]["frame"], s["line"]["t"]) for s in replay())
                write_annotated(path, replay(), frames / (last_s or 1), draft)
            _write_lines(draft / RECORD, [record.model_dump_json(indent=1)])
        yield str(self.study.place_of(path))
