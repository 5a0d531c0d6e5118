"""Keeping a running pipeline up with the folder of lessons."""

import math
import time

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
        self._changed_at_ns: int | None = None

    def keep_up(self) -> None:
        """Call it as often as you like. It reads the lessons only when the folder has changed."""
        now_s = time.monotonic()
        if now_s - self._looked_at_s < LOOK_EVERY_S:
            return
        self._looked_at_s = now_s
        folder = self._lessons.folder
        try:
            changed_at_ns = folder.stat().st_mtime_ns if folder.exists() else None
            if changed_at_ns != self._changed_at_ns:
                self._pipeline.examples = self._lessons.examples()
                self._changed_at_ns = changed_at_ns
        except OSError as error:
            self._log.warn(f"{folder}: {error.strerror}; its lessons are not read")
