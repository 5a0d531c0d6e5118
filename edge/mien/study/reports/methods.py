"""A paragraph for a paper's methods, from the versions and settings that made a study's results."""

import functools
import platform
from collections import defaultdict
from importlib.metadata import version

import cv2
import numpy as np

from mien.study.measures import head
from mien.study.measures.signs import BLINK_FPS, SIGNS
from mien.study.measures.totals import LEAST_WATCHED_SHARE
from mien.study.record import Record
from mien.study.reports.templates import render
from mien.study.settings import Settings


@functools.cache
def library_versions() -> dict[str, str]:
    """Of those that can change a result."""
    return {
        "Python": platform.python_version(),
        "LiteRT": version("ai-edge-litert"),
        "OpenCV": cv2.__version__,
        "NumPy": np.__version__,
        "PyAV": version("av"),
    }


class Methods:
    """Takes one record after another. They may have been made on several machines and days."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._durations_s: dict[str, float] = {}
        self._results = 0
        self._with_baseline = 0
        self._libraries: dict[str, set[str]] = defaultdict(set)

    def add(self, record: Record) -> None:
        # A recording with two participants has two records.
        recording = record.files[0].quoted_path
        self._durations_s[recording] = record.totals.duration_s
        self._results += 1
        self._with_baseline += record.baseline is not None
        for library, number in record.libraries.items():
            self._libraries[library].add(number)

    def text(self, *, has_spans: bool) -> str:
        videos = sum(duration_s > 0 for duration_s in self._durations_s.values())
        text = render(
            "methods.txt",
            settings=self._settings.as_dict(),
            labels=self._settings.labels,
            has_cascade=self._settings.bundle.cascade is not None,
            libraries=[
                f"{library} {' or '.join(sorted(numbers))}"
                for library, numbers in self._libraries.items()
            ],
            videos=videos,
            photos=len(self._durations_s) - videos,
            duration_s=sum(self._durations_s.values()),
            results=self._results,
            with_baseline=self._with_baseline,
            signs=SIGNS,
            blink_fps=BLINK_FPS,
            least_watched_share=LEAST_WATCHED_SHARE,
            head_movement=head.DEFINITION,
            has_spans=has_spans,
        )
        return " ".join(text.split())
