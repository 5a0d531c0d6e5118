"""The alerts that can be marked, or are: on the disk, or in memory where they cannot go there."""

from contextlib import suppress
from pathlib import Path

from mien.common.clock import DAY_S, wall_s
from mien.common.errors import MienError
from mien.common.files import remove_drafts
from mien.common.outage import Outage
from mien.learning.correction_files import AlertFile, CorrectionFolder, Mark, StoredAlert

# The oldest unmarked alerts beyond these are dropped. So many take 8 MB at the very most.
MAX_ON_DISK = 200
MAX_IN_MEMORY = 32


class KeptAlerts:
    """An unmarked alert is kept for `keep_days`, or with 0, in memory only. A marked one stays.

    `ids` are oldest first. Any thread may read them.
    """

    def __init__(self, state_folder: Path, keep_days: int) -> None:
        self._folder = CorrectionFolder(state_folder)
        self._keep_days = keep_days
        self._outage = Outage(str(self._folder.folder))
        remove_drafts(self._folder.folder, "*.json")
        files = sorted(self._folder.files(), key=self._folder.written_at_s)
        self._on_disk = {file.alert_id: file for file in files}
        self._in_memory: dict[str, StoredAlert] = {}
        self.ids = tuple(self._on_disk)

    @property
    def fault(self) -> str | None:
        return f"an alert's features {self._outage.fault}" if self._outage.fault else None

    def mark_of(self, alert_id: str) -> Mark:
        return self._on_disk[alert_id].mark if alert_id in self._on_disk else "unmarked"

    def read(self, alert_id: str) -> StoredAlert:
        return self._in_memory.get(alert_id) or self._folder.read(self._on_disk[alert_id])

    def put(self, alert_id: str, alert: StoredAlert) -> None:
        """In place of any with its id. A fault of the disk is not raised, but shows in `fault`."""
        self._in_memory[alert_id] = alert
        if alert_id not in self.ids:
            self.ids += (alert_id,)
        self._save_what_belongs_on_disk()
        self._drop(list(self._in_memory)[:-MAX_IN_MEMORY])
        self._drop(self._unmarked_on_disk()[:-MAX_ON_DISK])

    def set_mark(self, alert_id: str, mark: Mark) -> None:
        if alert_id not in self._on_disk:
            self._save(AlertFile(alert_id, mark))
        elif mark == "unmarked" and not self._keep_days:
            self._move_to_memory(alert_id)
        else:
            self._folder.rename(self._on_disk[alert_id], mark)
            self._on_disk[alert_id] = AlertFile(alert_id, mark)

    def drop_old(self) -> None:
        self._save_what_belongs_on_disk()
        self._drop([alert_id for alert_id in self._unmarked_on_disk() if self._is_old(alert_id)])

    def erase(self) -> None:
        self._folder.erase()
        self._on_disk = {}
        self._in_memory = {}
        self.ids = ()

    def _save_what_belongs_on_disk(self) -> None:
        try:
            for alert_id in list(self._in_memory):
                if self._keep_days or alert_id in self._on_disk:
                    self._save(AlertFile(alert_id, self.mark_of(alert_id)))
        except OSError as error:
            self._outage.failed(f"cannot be saved ({error.strerror}); a restart would lose them")
            return
        self._outage.recovered("can be written again")

    def _save(self, file: AlertFile) -> None:
        self._folder.write(file, self._in_memory[file.alert_id])
        self._on_disk[file.alert_id] = file
        del self._in_memory[file.alert_id]

    def _move_to_memory(self, alert_id: str) -> None:
        with suppress(MienError):  # a damaged file must be removable too
            self._in_memory[alert_id] = self.read(alert_id)
        self._folder.delete(self._on_disk[alert_id])
        del self._on_disk[alert_id]
        self._renew_ids()

    def _unmarked_on_disk(self) -> list[str]:
        return [alert_id for alert_id, mark in self._on_disk.values() if mark == "unmarked"]

    def _is_old(self, alert_id: str) -> bool:
        age_s = wall_s() - self._folder.written_at_s(self._on_disk[alert_id])
        return age_s >= self._keep_days * DAY_S

    def _drop(self, alert_ids: list[str]) -> None:
        for alert_id in alert_ids:
            if self._in_memory.pop(alert_id, None) is None:
                with suppress(OSError):  # a read-only disk: the next run tries again
                    self._folder.delete(self._on_disk.pop(alert_id))
        self._renew_ids()

    def _renew_ids(self) -> None:
        kept = self._on_disk.keys() | self._in_memory.keys()
        self.ids = tuple(alert_id for alert_id in self.ids if alert_id in kept)
