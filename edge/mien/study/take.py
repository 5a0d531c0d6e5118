"""One piece of a study's work."""

import os
from dataclasses import dataclass, replace

from mien.analysis.choice import Side
from mien.study.baseline import Baseline


@dataclass(frozen=True)
class Take:
    """A recording, with whose `face` is meant and their `baseline`.

    It is read at `path`, and called `source` in the results. With --out, those go into `folder`.
    """

    source: str
    path: str
    face: Side | int | None = None
    baseline: Baseline | None = None
    folder: str = ""

    @property
    def side(self) -> Side | int | None:
        """Who is reported. None is everybody, but a baseline is one person's."""
        return self.face or ("largest" if self.baseline else None)

    @property
    def has_baseline_elsewhere(self) -> bool:
        return self.baseline is not None and self.baseline.video != self.path

    @property
    def baseline_text(self) -> str | None:
        """For the record, which names the baseline's file apart."""
        return f"{self.baseline}, {self.baseline.face} face" if self.baseline else None

    def files(self) -> list[str]:
        """The recording, and its baseline's file if that is another."""
        if self.baseline and self.has_baseline_elsewhere:
            return [self.path, self.baseline.video]
        return [self.path]

    def for_any_folder(self) -> "Take":
        """For a process that has another working folder."""
        here = os.getcwd()
        baseline = self.baseline
        if baseline:
            baseline = replace(baseline, video=os.path.join(here, baseline.video))
        return replace(self, path=os.path.join(here, self.path), baseline=baseline)
