"""What `mien learn` gains on the person who taught it, and what it costs on everybody else."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mien.analysis.expression.classifier import softmax
from mien.analysis.expression.examples import Examples
from mien.common.arrays import Floats, Ints
from mien_export.datasets.ravdess import Clip
from mien_export.evaluation.counts import Figures, share
from mien_export.training.camera import ClipReading


class OtherPeople(NamedTuple):
    """Labelled crops, as the bundle reads them."""

    logits: Floats
    features: Floats
    labels: Ints


def own_examples(
    corrected: dict[ClipReading, Floats],
    others: OtherPeople,
    taught_features: dict[Clip, Floats] | None = None,
) -> Figures:
    """Each actor teaches one statement's clips and is tested on the other's, both ways round.

    `corrected` has each clip's logits. `taught_features` stand in for those that it was read with.
    """
    statements: dict[tuple[int, int], list[ClipReading]] = defaultdict(list)
    for reading in corrected:
        clip = reading.performance.clip
        statements[clip.actor, clip.sentence].append(reading)

    wrong_before = []
    wrong_after = []
    points_lost = []
    for (actor, sentence), taught in statements.items():
        examples = _examples_from(taught, taught_features or {})
        other_sentence = 2 if sentence == 1 else 1
        for reading in statements.get((actor, other_sentence), []):
            after = _scores(examples, corrected[reading], reading.features)
            wrong_before.append(softmax(corrected[reading]).mean(axis=0).argmax() != reading.label)
            wrong_after.append(after.mean(axis=0).argmax() != reading.label)
        points_lost.append(_points_lost(examples, others))
    return {
        "errors before": share(wrong_before),
        "errors after": share(wrong_after),
        "points lost on the crops": (
            f"{np.mean(points_lost):.2f} on average, {max(points_lost):.2f} at most"
        ),
    }


def _examples_from(readings: Sequence[ClipReading], stand_ins: dict[Clip, Floats]) -> Examples:
    features = []
    labels = []
    for reading in readings:
        own = np.array([seen.features for _, seen in reading.performance.observations])
        features.append(stand_ins.get(reading.performance.clip, own))
        labels += [reading.label] * len(features[-1])
    return Examples(np.concatenate(features), np.array(labels))


def _scores(examples: Examples, logits: Floats, features: Floats) -> Floats:
    return np.array([examples.scores(*row) for row in zip(logits, features, strict=True)])


def _points_lost(examples: Examples, others: OtherPeople) -> float:
    before = others.logits.argmax(axis=1) == others.labels
    after = _scores(examples, others.logits, others.features).argmax(axis=1) == others.labels
    return 100 * float(before.mean() - after.mean())
