"""Expression on held-out crops that a room's light or a poor camera has spoilt."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from mien.analysis.bundle import Bundle
from mien.common.arrays import Floats
from mien_export.datasets import conditions
from mien_export.datasets.faces import Dataset, Faces
from mien_export.evaluation.counts import Figures, share
from mien_export.packing.compress import all_decisions
from mien_export.packing.embeddings import features_of

CLEAN = "clean"
BACKLIT_BRIGHTNESS = 0.2
HEAD = conditions.Outline(x_px=23.5, y_px=23.5, half_width_px=21, half_height_px=29)
NOISE_SIGMA_GREY = 10
BLUR_SIGMA_PX = 1


def under_each_condition(faces: Faces) -> Iterator[tuple[str, Faces]]:
    """The faces as they are, and then spoilt in each way. Every run gives the same pictures."""
    rng = np.random.default_rng(0)
    ways: dict[str, Callable[[Floats], Floats]] = {
        "backlight": lambda crop: conditions.before_a_wall(crop * BACKLIT_BRIGHTNESS, 255, HEAD),
        "noise": lambda crop: conditions.noisy(crop, NOISE_SIGMA_GREY, rng),
        "blur": lambda crop: conditions.blurred(crop, BLUR_SIGMA_PX),
        "half the resolution": lambda crop: conditions.with_few_pixels(crop, share=0.5),
    }
    yield CLEAN, faces
    for name, spoil in ways.items():
        crops = [conditions.as_recorded(spoil(crop.astype(np.float32))) for crop in faces.crops]
        yield name, replace(faces, crops=np.array(crops, np.uint8))


def spoilt_crops(bundle: Bundle, dataset: Dataset, cache: Path) -> Figures:
    """Accuracy, and how still the features stay: their mean cosine with the clean face's."""
    split, held_out = dataset.last_held_out
    clean = features_of(bundle.features, held_out.crops, cache)
    figures: Figures = {"split": split}
    for condition, faces in under_each_condition(held_out):
        features = features_of(bundle.features, faces.crops, cache)
        predicted = all_decisions(bundle.classifier.model, features).argmax(axis=1)
        figures[condition] = {
            "accuracy": share(predicted == faces.labels),
            "cosine with the clean features": round(float((features * clean).sum(1).mean()), 3),
        }
    return figures
