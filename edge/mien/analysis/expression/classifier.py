"""From a feature vector to one calibrated logit for each label."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from mien.analysis.expression.bank import Bank, WholeBank
from mien.analysis.expression.local_svm import local_decisions
from mien.common.arrays import Floats
from mien.common.shapes import check_shapes
from mien.common.strict_toml import Section

# Keeps the logit of a class with no vote finite.
_LEAST_VOTE_SHARE = 0.01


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
        rows = self.bank.search(features, self.search.neighbours, self.search.scanned_rows)
        labels = self.bank.labels.take(rows)
        if self.search.rule == "svm":
            return local_decisions(self.bank.decode(rows), labels, self.costs, features)
        votes = np.bincount(labels, minlength=len(self.costs)) * self.costs
        return np.asarray(np.log(votes / votes.sum() + _LEAST_VOTE_SHARE))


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


def softmax(logits: Floats) -> Floats:
    """Scores that sum to 1 along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares
