"""All that decides what `mien analyze` finds in a file."""

import math
from dataclasses import dataclass

from pydantic import JsonValue

from mien import __version__
from mien.analysis.bundle import Bundle
from mien.analysis.choice import Side
from mien.analysis.expression.examples import Examples
from mien.analysis.pipeline import Pipeline
from mien.analysis.settings import Analysis
from mien.study.baseline import BaselineSource


@dataclass(frozen=True, eq=False)
class Settings:
    bundle: Bundle
    analysis: Analysis
    examples: Examples | None = None
    cropped: bool = False
    fps: float | None = None
    face: Side | None = None
    baseline: BaselineSource | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return self.bundle.classifier.labels

    def new_pipeline(self) -> Pipeline:
        """It remembers people for a whole recording, so that a track outlasts any break."""
        pipeline = Pipeline(self.bundle, self.analysis, remember_s=math.inf)
        pipeline.examples = self.examples
        return pipeline

    def files_read_for(self, path: str) -> list[str]:
        """The recording, and its baseline's file if that is another."""
        if self.baseline and self.baseline.file:
            return [path, self.baseline.file_for(path)]
        return [path]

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
            **self.analysis.model_dump(),
        }
