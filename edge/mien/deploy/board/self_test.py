"""Whether this mien, with a given bundle, really works on this machine."""

import math
from pathlib import Path

from mien.capture.source import SAMPLE_CLIP
from mien.common.errors import MienError

FRAME_EVERY_S = 0.25
SAME_FACE_COSINE = 0.99


def checked_bundle(path: Path) -> bytes:
    from mien.analysis.bundle import (
        read_bundle,  # loads LiteRT, which provisioning mostly does without
    )

    read_bundle(path)
    return path.read_bytes()


def self_test(bundle: Path | None) -> str:
    """Plays the built-in sample. Returns the bundle's name and hash, or raises MienError."""
    from mien.analysis.pipeline import Pipeline
    from mien.capture.files import read_frames

    pipeline, due_s = Pipeline(bundle), 0.0
    features, expressions, scores = [], [], []
    for frame in read_frames(SAMPLE_CLIP):
        if frame.t >= due_s - 1e-3:
            due_s += FRAME_EVERY_S
            for face in pipeline.step(frame.pixels_bgr, frame.t).faces:
                if face.expression:
                    features.append(pipeline.readings[face.track].features)
                    expressions.append(sum(face.expression.scores.values()))
                if face.anxiety and face.anxiety.score is not None:
                    scores.append(face.anxiety.score)
    # A bundle of the user's need not alert on the sample, but it must tell its calm from its fear.
    features_move = any(row @ features[0] < SAME_FACE_COSINE for row in features)
    scores_move = len(set(scores)) > 1 or not pipeline.bundle.cascade
    if not (features_move and scores_move and math.isfinite(sum(expressions + scores))):
        raise MienError(
            f"{bundle or 'the built-in bundle'}: fails the self-test, for it does not tell the"
            " sample's calm face from its fearful one; export it again"
        )
    return f"{pipeline.bundle.description.name}, {pipeline.bundle.sha256[:12]}"
