"""All that decides what `mien analyze` finds in a file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mien import __version__
from mien.analysis.bundle import Bundle
from mien.analysis.choice import Side
from mien.analysis.expression.examples import Examples
from mien.analysis.pipeline import Pipeline
from mien.analysis.settings import Analysis
from mien.common.errors import MienError
from mien.common.times import parse_seconds


@dataclass(frozen=True)
class BaselineSource:
    """A span of each recording, or a whole file, in whose path {name} is the recording's."""

    start_s: float = 0.0
    end_s: float | None = None
    file: str | None = None

    def file_for(self, path: str) -> str:
        if self.file is None:
            return path
        names = {"{name}": Path(path).stem, "{folder}": str(Path(path).parent)}
        return re.sub("|".join(map(re.escape, names)), lambda found: names[found[0]], self.file)

    def __str__(self) -> str:
        return self.file or f"{self.start_s:g}-{self.end_s:g}"


def parse_baseline(text: str) -> BaselineSource:
    if span := re.fullmatch(r"\s*([\d:.,]+ ?s?)\s*[-\u2013]\s*([\d:.,]+ ?s?)\s*", text):
        start_s, end_s = (parse_seconds(part.strip()) for part in span.groups())
        if start_s >= end_s:
            raise MienError("--baseline: its end is not after its start")
        return BaselineSource(start_s, end_s)
    if "{" not in text and not Path(text).is_file():
        raise MienError("--baseline: want a span such as 0:10-1:00, or a video that exists")
    return BaselineSource(file=text)


@dataclass(frozen=True, eq=False)
class Settings:
    bundle: Bundle
    analysis: Analysis
    examples: Examples | None = None
    cropped: bool = False
    fps: float | None = None
    face: Side | None = None
    baseline: BaselineSource | None = None

    def start(self) -> Pipeline:
        pipeline = Pipeline(self.bundle, self.analysis)
        pipeline.examples = self.examples
        return pipeline

    def as_dict(self) -> dict[str, Any]:
        return {
            "mien": __version__,
            "bundle": self.bundle.description.name,
            "bundle_sha256": self.bundle.sha256,
            "examples_sha256": self.examples and self.examples.sha256,
            "cropped": self.cropped,
            "fps": self.fps,
            "face": self.face,
            "baseline": self.baseline and str(self.baseline),
            **self.analysis.model_dump(),
        }
