"""From a feature vector to one calibrated logit for each label."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from mien.analysis.expression.bank import Bank, WholeBank
from mien.analysis.expression.local_svm import constant_model, fit_around
from mien.common.arrays import Floats
from mien.common.shapes import check_shapes
from mien.common.strict_toml import Section

# Keeps the logit of a class with no vote finite.
_LEAST_VOTE_SHARE = 0.01
# A face whose features are this near those of a fit has much the same neighbours.
SAME_FIT_COSINE = 0.97


class Search(Section):
    """How many `neighbours` are found among `scanned_rows`, and the `rule` by which they decide."""

    rule: Literal["svm", "vote"]
    neighbours: int = Field(ge=1, le=5000)
    scanned_rows: int = Field(ge=1)


@dataclass(frozen=True, eq=False)
class LocalModel:
    """Decides each face by its nearest training faces.

    `costs` weighs each label's rows: as the SVM's C, or as their votes.
    """

    bank: Bank | WholeBank
    costs: Floats
    search: Search

    def __post_init__(self) -> None:
        check_shapes(costs=(self.costs, "f", "labels"))
        every_label_has_a_cost = self.bank.labels.max() < len(self.costs)
        if not every_label_has_a_cost or self.costs.min() <= 0:
            raise ValueError("the bank and the costs do not fit together")

    def decisions(self, features: Floats) -> Floats:
        decisions: Floats = self.fit_around(features)[-1]
        return decisions

    def fit_around(self, features: Floats) -> Floats:
        """A linear model for faces near this one, in the form of `local_svm.fit_around`."""
        rows = self.bank.search(features, self.search.neighbours, self.search.scanned_rows)
        labels = self.bank.labels.take(rows)
        if self.search.rule == "svm":
            return fit_around(self.bank.decode(rows), labels, self.costs, features)
        votes = np.bincount(labels, minlength=len(self.costs)) * self.costs
        return constant_model(np.log(votes / votes.sum() + _LEAST_VOTE_SHARE), len(features))


@dataclass(frozen=True, eq=False)
class GlobalModel:
    """One-versus-all linear SVMs, fitted once on all faces. It needs no bank."""

    weights: Floats
    biases: Floats

    def __post_init__(self) -> None:
        check_shapes(
            weights=(self.weights, "f", "dimensions labels"),
            biases=(self.biases, "f", "labels"),
        )

    def decisions(self, features: Floats) -> Floats:
        return features @ self.weights + self.biases


@dataclass(frozen=True, eq=False)
class Classifier:
    """`temperature` scales the model's decision values so that their softmax is calibrated."""

    labels: tuple[str, ...]
    model: LocalModel | GlobalModel
    temperature: float

    def logits(self, features: Floats) -> Floats:
        return self.model.decisions(features) / self.temperature


class TrackLogits:
    """One track's logits, frame after frame.

    A local model is fitted at ticks, and whenever the face has changed. In the frames between,
    which are most, the last fit is applied to the new features: that saves the search.
    """

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._fit: _Fit | None = None

    def __call__(self, features: Floats, *, is_tick: bool) -> Floats:
        """At a tick, and the first time, these are exactly the classifier's logits."""
        model = self._classifier.model
        if not isinstance(model, LocalModel):
            return self._classifier.logits(features)
        if is_tick or self._fit is None or not self._fit.holds_for(features):
            self._fit = _Fit(features, model.fit_around(features))
        return self._fit.decisions(features) / self._classifier.temperature


class _Fit(NamedTuple):
    origin: Floats
    weights: Floats

    def holds_for(self, features: Floats) -> bool:
        return float(features @ self.origin) >= SAME_FIT_COSINE

    def decisions(self, features: Floats) -> Floats:
        decisions: Floats = (features - self.origin) @ self.weights[:-1] + self.weights[-1]
        return decisions


def softmax(logits: Floats) -> Floats:
    """Scores that sum to 1 along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares
