"""The content of report.json."""

from pydantic import BaseModel

from mien.analysis.bundle import Description
from mien_export.evaluation.comparison import Comparison
from mien_export.evaluation.steps import Measurements
from mien_export.evaluation.tables import Column
from mien_export.networks.history import History
from mien_export.packing.agreement import Agreement
from mien_export.packing.trained import SwarmRecord
from mien_export.packing.treatments import Treatment
from mien_export.recipes.recipe import Budget


class Studies(BaseModel):
    """The long measurements, which are kept with the training."""

    tables: dict[str, Column] = {}
    comparison: Comparison | None = None


class Report(Studies, Measurements):
    """`histories` and `phases` have an entry for each network, and one for each distillation."""

    description: Description
    data_kind: str
    labels: tuple[str, ...]
    bundle_bytes: int
    bundle_sha256: str
    bank_file: str
    bytes_a_face: int | None
    check_faces: int
    budget: Budget
    agreement: Agreement
    treatments: dict[str, Treatment]
    histories: dict[str, History]
    phases: dict[str, list[tuple[str, int]]]
    swarm: SwarmRecord | None
