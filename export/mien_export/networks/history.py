"""What a network's training measured along the way."""

from typing import Annotated

from pydantic import BaseModel, PlainSerializer

SCANNED_SPARSITIES = (0.3, 0.4, 0.5, 0.6)
MAX_ACCURACY_LOST = 0.005
Share = Annotated[float, PlainSerializer(lambda share: round(share, 6))]


class Scan(BaseModel):
    """Validation accuracy with no pruning, and with each layer alone at each scanned sparsity."""

    baseline: Share
    accuracies: dict[str, list[Share]]

    @property
    def sparsities(self) -> dict[str, float]:
        """For each layer the highest that it bears, or 0."""
        return {layer: self._highest_borne(layer) for layer in self.accuracies}

    def _highest_borne(self, layer: str) -> float:
        floor = self.baseline - MAX_ACCURACY_LOST
        trials = zip(SCANNED_SPARSITIES, self.accuracies[layer], strict=True)
        return max((sparsity for sparsity, accuracy in trials if accuracy >= floor), default=0.0)


class History(BaseModel):
    """The softmax's validation accuracy after each epoch, and the last sensitivity scan."""

    accuracies: list[Share] = []
    scan: Scan | None = None
