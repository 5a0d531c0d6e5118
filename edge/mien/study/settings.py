"""All that decides what `mien analyze` finds in a file."""

import logging
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args

from pydantic import JsonValue

from mien import __version__
from mien.analysis.bundle import Bundle
from mien.analysis.choice import Side
from mien.analysis.expression.examples import Examples
from mien.analysis.pipeline import Pipeline
from mien.analysis.settings import Analysis
from mien.common.errors import MienError
from mien.common.limits import MAX_FACES
from mien.learning.lessons import Lessons
from mien.study.baseline import BaselineOption
from mien.study.names import FRAME_PARQUET, FRAME_TABLE
from mien.study.tables.wide import LANDMARK_SETS, WideColumns
from mien.study.take import Take

log = logging.getLogger(__name__)
MOST_FPS = 1000


@dataclass(frozen=True, eq=False)
class Settings:
    """Each but the first three is the option of its name."""

    bundle: Bundle
    analysis: Analysis
    examples: Examples | None = None
    cropped: bool = False
    fps: float | None = None
    face: Side | None = None
    baseline: BaselineOption | None = None
    landmarks: int | None = None
    features: bool = False
    parquet: bool = False

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps <= MOST_FPS:
            raise MienError(f"--fps: want a number above 0, and up to {MOST_FPS}")
        if self.face not in (None, *get_args(Side)):
            raise MienError("--face: want largest, left or right")
        if self.landmarks not in (None, *LANDMARK_SETS):
            raise MienError("--landmarks: want 68 or 468")
        if self.cropped and self.baseline:
            raise MienError("--baseline: it is for anxiety, which --cropped does not measure")
        if self.cropped and self.landmarks:
            raise MienError("--landmarks: --cropped places none; leave one of the two out")

    @property
    def labels(self) -> tuple[str, ...]:
        return self.bundle.classifier.labels

    @property
    def frame_table_name(self) -> str:
        return FRAME_PARQUET if self.parquet else FRAME_TABLE

    @cached_property
    def wide_columns(self) -> WideColumns:
        dimensions = self.bundle.features.projection.axes.shape[1] if self.features else 0
        return WideColumns(self.landmarks, dimensions)

    def new_pipeline(self) -> Pipeline:
        """It remembers people for a whole recording, so that a track outlasts any break."""
        pipeline = Pipeline(
            self.bundle, self.analysis, remember_s=math.inf, detailed=True, recorded=True
        )
        pipeline.examples = self.examples
        return pipeline

    def take_of(self, path: str, face: Side | int | None = None) -> Take:
        """`face` is this recording's own, in place of the one for all."""
        face = face or self.face
        baseline = self.baseline.for_recording(path, face or "largest") if self.baseline else None
        return Take(path, path, face, baseline)

    def as_dict(self) -> dict[str, JsonValue]:
        return {
            "mien": __version__,
            "bundle": self.bundle.description.name,
            "bundle_sha256": self.bundle.sha256,
            "examples_sha256": self.examples.sha256 if self.examples else None,
            "cropped": self.cropped,
            "fps": self.fps,
            "face": self.face,
            "baseline": str(self.baseline) if self.baseline else None,
            "landmarks": self.landmarks,
            "features": self.features,
            "parquet": self.parquet,
            **self.analysis.model_dump(),
        }


def examples_in(named_folder: Path, bundle: Bundle) -> Examples | None:
    examples = Lessons(named_folder, bundle).examples()
    if examples is None:
        log.warning("%s: holds no examples for this bundle, so none are used", named_folder)
    return examples


def for_files(analysis: Analysis) -> Analysis:
    """No camera is waiting, so a whole group is read, unless the user has set a limit."""
    if "max_faces" in analysis.model_fields_set:
        return analysis
    return analysis.model_copy(update={"max_faces": MAX_FACES})
