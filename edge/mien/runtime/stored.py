"""Everything that a device keeps in its state folder, opened for one run."""

import logging
from pathlib import Path
from typing import NamedTuple

from mien.analysis.pipeline import Pipeline
from mien.history.database import Database
from mien.history.store import History
from mien.learning.corrections import Corrections
from mien.mqtt.outbox import Outboxes
from mien.runtime.adjustments import Adjustments
from mien.runtime.config import Config
from mien.runtime.pause import Pause

log = logging.getLogger(__name__)


class Stored(NamedTuple):
    folder: Path
    outboxes: Outboxes
    pause: Pause
    adjustments: Adjustments
    history: History | None
    corrections: Corrections


def open_stored(
    folder: Path, config: Config, pipeline: Pipeline, history_folder: Path | None = None
) -> Stored:
    """A file's run gives a temporary `history_folder`. Only marked alerts then reach `folder`."""
    history = _open_history(history_folder or folder, config)
    is_history_lasting = history_folder is None
    keep_days = history.keep_days if history and is_history_lasting else 0
    return Stored(
        folder=folder,
        outboxes=Outboxes.of(folder, for_broker=bool(config.mqtt.broker)),
        pause=Pause(folder),
        adjustments=Adjustments(folder, config.adjustable, config.timezone),
        history=history,
        corrections=Corrections(folder, pipeline, keep_days),
    )


def _open_history(folder: Path, config: Config) -> History | None:
    if config.history.enabled:
        return History(folder, config.history.keep_days)
    if Database(folder).exists():
        log.warning("%s holds an old history; `mien history --erase` removes it", folder)
    return None
