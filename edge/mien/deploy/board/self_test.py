"""Whether this mien, with a given bundle, really works on this machine."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from mien.analysis.bundle import Bundle
from mien.analysis.imaging.delegate import Delegate
from mien.analysis.imaging.inference import Models
from mien.analysis.pipeline import Pipeline
from mien.capture.files import read_frames
from mien.capture.source import SAMPLE_CLIP
from mien.common.arrays import Floats
from mien.common.errors import MienError

SAME_FACE_COSINE = 0.99


@dataclass
class _Outputs:
    """What the sample's face gave, frame by frame."""

    features: list[Floats] = field(default_factory=list)
    expression_scores: list[float] = field(default_factory=list)
    anxiety_scores: list[float] = field(default_factory=list)

    @property
    def are_finite(self) -> bool:
        return all(map(math.isfinite, self.expression_scores + self.anxiety_scores))

    @property
    def features_move(self) -> bool:
        return any(row @ self.features[0] < SAME_FACE_COSINE for row in self.features)

    @property
    def anxiety_moves(self) -> bool:
        return len(set(self.anxiety_scores)) > 1


def self_test(bundle: Path | None, delegate: Delegate | None = None) -> str:
    """Plays the sample. Returns the bundle's name and hash, or raises MienError.

    A bundle of the user's need not alert on the sample, but it must tell its calm from its fear.
    """
    pipeline = Pipeline(bundle, models=Models(delegate))
    with _sample_for(pipeline.bundle) as sample:
        outputs = _play(sample, pipeline)
    anxiety_works = outputs.anxiety_moves or pipeline.bundle.cascade is None
    if not (outputs.are_finite and outputs.features_move and anxiety_works):
        if delegate:
            raise delegate.failure("fails the self-test")
        raise MienError(
            f"{bundle or 'the built-in bundle'}: fails the self-test, for it does not tell the"
            " sample's calm face from its fearful one; export it again"
        )
    return f"{pipeline.bundle.description.name}, {pipeline.bundle.sha256[:12]}"


@contextmanager
def _sample_for(bundle: Bundle) -> Iterator[Path]:
    """The bundle's own, or else the built-in one."""
    if bundle.sample is None:
        yield SAMPLE_CLIP
        return
    with tempfile.TemporaryDirectory(prefix="mien-") as folder:
        path = Path(folder, SAMPLE_CLIP.name)
        path.write_bytes(bundle.sample)
        yield path


def _play(sample: Path, pipeline: Pipeline) -> _Outputs:
    outputs = _Outputs()
    for frame in read_frames(sample):
        if not pipeline.needs(frame.t):
            continue
        for face in pipeline.step(frame.pixels_bgr, frame.t).faces:
            if face.expression:
                outputs.features.append(pipeline.readings[face.track].features)
                outputs.expression_scores.extend(face.expression.scores.values())
            if face.anxiety and face.anxiety.score is not None:
                outputs.anxiety_scores.append(face.anxiety.score)
    return outputs
