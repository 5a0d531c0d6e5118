"""Keeping a running pipeline up with the folders of lessons and resting faces."""

import math
import time
from collections.abc import Callable
from pathlib import Path

from mien.analysis.pipeline import Pipeline
from mien.common.outage import ThrottledLog
from mien.learning.lessons import Lessons

LOOK_EVERY_S = 1.0


class LessonFollower:
    def __init__(self, lessons: Lessons, pipeline: Pipeline) -> None:
        self._lessons = lessons
        self._pipeline = pipeline
        self._log = ThrottledLog()
        self._looked_at_s = -math.inf
        self._changed_at_ns: dict[Path, int | None] = {}

    def keep_up(self) -> None:
        """Call it as often as you like. It reads a folder only when that has changed."""
        now_s = time.monotonic()
        if now_s - self._looked_at_s < LOOK_EVERY_S:
            return
        self._looked_at_s = now_s
        self._follow(self._lessons.folder, self._take_examples)
        self._follow(self._lessons.resting.folder, self._take_resting_faces)

    def _follow(self, folder: Path, take: Callable[[], None]) -> None:
        try:
            changed_at_ns = folder.stat().st_mtime_ns if folder.exists() else None
            if changed_at_ns != self._changed_at_ns.get(folder):
                take()
                self._changed_at_ns[folder] = changed_at_ns
        except OSError as error:
            self._log.warn(f"{folder}: {error.strerror}; its lessons are not read")

    def _take_examples(self) -> None:
        self._pipeline.examples = self._lessons.examples()

    def _take_resting_faces(self) -> None:
        self._pipeline.owners.know(self._lessons.resting.faces())
