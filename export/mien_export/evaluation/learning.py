"""What `mien learn` gains on the person who taught it, and what it costs on everybody else."""

import itertools
from collections.abc import Sequence

import numpy as np

from mien.analysis.expression.classifier import softmax
from mien.analysis.expression.examples import Examples
from mien.common.arrays import Floats, Ints
from mien_export.evaluation.counts import Figures, share
from mien_export.training.camera import ClipReading
from mien_export.training.clip_samples import ObservedClip


def _taught(readings: Sequence[ClipReading], clips: Sequence[ObservedClip]) -> Examples:
    labels = {reading.clip: reading.label for reading in readings}
    rows = [
        (o.features, labels[c.clip]) for c in clips if c.clip in labels for _, o in c.observations
    ]
    return Examples(*map(np.array, zip(*rows, strict=True)))


def own_examples(
    corrected: dict[ClipReading, Floats],
    clips: Sequence[ObservedClip],
    web: tuple[Floats, Floats, Ints],
) -> Figures:
    """Each actor teaches one statement's clips and is tested on the other's, both ways round.

    `corrected` has each clip's logits; `web` the logits, features and labels of other people.
    """
    web_logits, web_features, web_labels = web
    web_right, dimensions = np.mean(web_logits.argmax(axis=1) == web_labels), web_features.shape[1]
    before, after, costs = [], [], []
    for actor, sentence in itertools.product(sorted({r.clip.actor for r in corrected}), (1, 2)):
        theirs = [reading for reading in corrected if reading.clip.actor == actor]
        if not (taught := [r for r in theirs if r.clip.sentence == sentence]):
            continue
        examples = _taught(taught, clips)
        for reading in (r for r in theirs if r.clip.sentence != sentence):
            scores = map(examples.scores, corrected[reading], reading.inputs[:, :dimensions])
            before.append(softmax(corrected[reading]).mean(axis=0).argmax() != reading.label)
            after.append(np.mean([*scores], axis=0).argmax() != reading.label)
        tops = np.argmax([*map(examples.scores, web_logits, web_features)], axis=1)
        costs.append(100 * (web_right - np.mean(tops == web_labels)))
    return {
        "errors before": share(before),
        "errors after": share(after),
        "points lost on the crops": f"{np.mean(costs):.2f} on average, {max(costs):.2f} at most",
    }
