"""The content of report.json."""

from pydantic import BaseModel, JsonValue

from mien.analysis.bundle import Description
from mien_export.networks.history import History
from mien_export.recipes.recipe import Budget
from mien_export.training.cascade.tuning import SwarmRecord


class Agreement(BaseModel):
    """With the float PyTorch networks and exact search, on the check faces.

    Overlap is the share of the scores that both give to the same labels. Counting equal top labels
    would be noisy: averaged faces lie on the borders between classes.
    """

    lowest_mean_cosine: float
    score_overlap: float


class Step(BaseModel):
    """`accuracies` has one for each split that was measured."""

    name: str
    extractor_bytes: int
    bank_bytes: int
    extractor_ms: float
    accuracies: dict[str, float]


class Outcome(BaseModel):
    """The bundle on one split. `confusion` has a row for each true label."""

    confusion: list[list[int]]
    calibration_error: float

    @property
    def faces(self) -> int:
        return sum(map(sum, self.confusion))

    @property
    def accuracy(self) -> float:
        return sum(row[label] for label, row in enumerate(self.confusion)) / self.faces


class Cell(BaseModel):
    """One method's accuracy on each split, without and with flipped training images."""

    plain: dict[str, float]
    flipped: dict[str, float]


class Column(BaseModel):
    """What `make tables` found on one data set. `stand_ins` gives the paper's row for a method."""

    methods: dict[str, Cell]
    stand_ins: dict[str, str]
    part_ms: dict[str, float]
    global_accuracy_on_the_bank: float
    one_class_neighbourhoods: float


class Rival(BaseModel):
    figures: dict[str, JsonValue]
    support_vectors: int


class StageWork(BaseModel):
    calm_dismissed: float
    fear_missed: float


class Comparison(BaseModel):
    """What `make compare` found. `drift` has each state's change at each of `pans_deg`."""

    people: int
    rivals: dict[str, Rival]
    stages: list[StageWork]
    calm_time_share: float
    pans_deg: tuple[int, ...]
    drift: dict[str, list[float]]


class Studies(BaseModel):
    """The long measurements, which are kept with the training."""

    tables: dict[str, Column] = {}
    comparison: Comparison | None = None


class Report(Studies):
    description: Description
    labels: tuple[str, ...]
    bundle_bytes: int
    bundle_sha256: str
    bytes_a_face: int | None
    check_faces: int
    budget: Budget
    agreement: Agreement
    steps: list[Step]
    pruning_speedup: float | None
    outcomes: dict[str, Outcome]
    histories: dict[str, History]
    phases: dict[str, list[tuple[str, int]]]
    swarm: SwarmRecord | None
