"""Whole jobs on files, from the start of a process to its end.

The yardstick is a process in which MediaPipe finds only the landmarks in the same files.
"""

from collections.abc import Callable
from pathlib import Path

from mien_export.evaluation.bench import inputs, table
from mien_export.evaluation.bench.contestants import Command, Contestants, Mien, script
from mien_export.evaluation.bench.inputs import Files
from mien_export.evaluation.bench.processes import Usage, usage_of

SHORT_VIDEO = f"{inputs.SHORT_S} s of 360p"
LONG_VIDEO = f"{inputs.LONG_S} s of 360p"
FULL_HD_VIDEO = f"{inputs.FULL_HD_S} s of 1080p"
MANY_PHOTOS = f"{inputs.MANY_PHOTOS} photos"
PHONE_PHOTOS = f"{inputs.PHONE_PHOTOS} photos of 12 megapixels"

# The command with which a mien works on a path.
Job = Callable[[Mien, Path], Command]


class Jobs:
    def __init__(self, contestants: Contestants, files: Files) -> None:
        self._contestants = contestants
        self._files = files
        self._mediapipe_usage: dict[Path, Usage] = {}

    def time_analyze(self) -> None:
        files = self._files
        self._compare(
            "mien analyze",
            lambda mien, path: mien.command("analyze", path),
            {
                SHORT_VIDEO: files.short_video,
                LONG_VIDEO: files.long_video,
                FULL_HD_VIDEO: files.full_hd_video,
                "one photo": files.one_photo,
                MANY_PHOTOS: files.many_photos,
                PHONE_PHOTOS: files.phone_photos,
            },
        )
        self._compare(
            "mien analyze --out",
            lambda mien, path: mien.command("analyze", path, "--out=results"),
            {LONG_VIDEO: files.long_video, MANY_PHOTOS: files.many_photos},
        )

    def time_pipeline(self) -> None:
        files = self._files
        self._compare(
            "mien.Pipeline, fed by OpenCV",
            lambda mien, path: mien.script("pipeline_job.py", path),
            {SHORT_VIDEO: files.short_video, FULL_HD_VIDEO: files.full_hd_video},
        )

    def time_learn(self) -> None:
        files = self._files
        self._compare(
            "mien learn",
            lambda mien, path: mien.command("learn", "neutral", path, "--examples=examples"),
            {
                SHORT_VIDEO: files.short_video,
                LONG_VIDEO: files.long_video,
                MANY_PHOTOS: files.photos_of_one_face,
            },
        )

    def mediapipe_on(self, path: Path) -> Usage:
        if path not in self._mediapipe_usage:
            command = script(self._contestants.mediapipe, "mediapipe_job.py", path)
            self._mediapipe_usage[path] = usage_of(command)
        return self._mediapipe_usage[path]

    def _compare(self, title: str, job: Job, paths: dict[str, Path]) -> None:
        other_mien = self._contestants.other_mien
        table.print_heading(title, "processor s", with_other_mien=other_mien is not None)
        for name, path in paths.items():
            ours = usage_of(job(self._contestants.mien, path))
            theirs = usage_of(job(other_mien, path)) if other_mien else None
            table.print_row(name, ours, self.mediapipe_on(path), theirs)
