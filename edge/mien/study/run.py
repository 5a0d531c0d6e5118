"""A study from its start to its end, for `mien analyze --out` and for Python."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mien.common.errors import MienError
from mien.common.files import sync_folder, write_if_changed
from mien.common.text import counted
from mien.study import names
from mien.study.design import Design
from mien.study.folder import StudyFolder
from mien.study.folder_job import FolderJob
from mien.study.jobs import Job
from mien.study.reports.methods import Methods
from mien.study.reports.study_page import LeftOut, StudyPage
from mien.study.settings import Settings
from mien.study.tables.conditions import Condition, conditions_of, conditions_table, doubts_in
from mien.study.tables.overview import Overview, data_dictionary
from mien.study.take import Take

log = logging.getLogger(__name__)

# Has the job do each take, wherever that may be.
Analyse = Callable[[Job, list[Take]], None]


@dataclass(frozen=True)
class StudyRun:
    out: Path
    settings: Settings
    spans: Path | None = None
    with_video: bool = False

    def run(self, paths: list[str], analyse: Analyse) -> list[str]:
        """Returns the faults that left a condition empty.

        However the work ends, the tables list all that is whole and still true.
        """
        design = self._design(paths)
        others = self._takes_outside(design, paths)
        takes = [*others, *design.takes.values()] if design else others
        job = FolderJob(self.settings, self.out, with_video=self.with_video)
        study = StudyFolder(self.out, self.settings)
        with study.opened():
            self._refuse_stale_conditions()
            to_do, done = study.plan(takes, with_video=self.with_video)
            log.info("%d to analyse, %d already done", len(to_do), done)
            try:
                analyse(job, to_do)
            finally:
                conditions = self._write_overview(study, design, others)
        for doubt in doubts_in(conditions):
            log.warning("%s", doubt)
        faults = (fault for condition in conditions for fault in condition.faults)
        return list(dict.fromkeys(faults))

    def _design(self, paths: list[str]) -> Design | None:
        if self.spans is None:
            return None
        design = Design(self.spans, paths, self.settings)
        for name in names.OVERVIEW:
            if (self.out / name).exists() and (self.out / name).samefile(self.spans):
                raise MienError(f"--spans: mien would write over {self.spans}; rename your table")
        return design

    def _refuse_stale_conditions(self) -> None:
        if self.spans is None and (self.out / names.CONDITIONS).exists():
            raise MienError(
                f"{self.out}: was made with --spans; give that again, or delete"
                f" {names.CONDITIONS} there to go on without"
            )

    def _takes_outside(self, design: Design | None, paths: list[str]) -> list[Take]:
        """Of the recordings that no row of a table of spans names."""
        named = {span.path for span in design.takes} if design else set()
        others = [path for path in paths if path not in named]
        if design and others:
            log.warning(
                "%s: has no row for %s, such as %s",
                design.table,
                counted(len(others), "recording"),
                others[0],
            )
        return [self.settings.take_of(path) for path in others]

    def _write_overview(
        self, study: StudyFolder, design: Design | None, others: list[Take]
    ) -> list[Condition]:
        labels = self.settings.labels
        overview = Overview(labels)
        methods = Methods(self.settings)
        page = StudyPage()
        for folder, record in study.sort_results():
            overview.add(folder.name, record)
            methods.add(record)
            page.add(folder.name, record)

        conditions = conditions_of(design, study, labels) if design else []
        left_out = LeftOut(
            with_no_result=[take.source for take in others if study.folder_of(take) is None],
            in_no_condition=[take.source for take in others] if design else [],
        )
        paragraph = methods.text(has_spans=design is not None)
        files = overview.tables()
        files[names.DICTIONARY] = data_dictionary(self.settings)
        files[names.METHODS] = paragraph + "\n"
        files[names.STUDY_PAGE] = page.html(conditions, paragraph, left_out)
        if design:
            files[names.CONDITIONS] = conditions_table(conditions, labels)
        for name, text in files.items():
            write_if_changed(self.out / name, text.encode(errors="backslashreplace"))
        sync_folder(self.out)
        return conditions
