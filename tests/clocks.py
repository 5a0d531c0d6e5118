"""A board's two clocks, in a test's hands."""

import pytest

from histories import NEW_YEAR_S

READERS = (
    "common.clock",
    "runtime.moments",
    "runtime.recorder",
    "runtime.retention",
    "runtime.snooze",
)


class Clock:
    """Stands in for the module `time`. It begins at noon in UTC."""

    def __init__(self):
        self.wall_s = NEW_YEAR_S + 12 * 3600.0
        self.is_synced = True
        self._uptime_s = 100.0

    def time(self):
        return self.wall_s

    def monotonic(self):
        return self._uptime_s

    def run_for(self, length_s):
        self.wall_s += length_s
        self._uptime_s += length_s


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for reader in READERS:
        monkeypatch.setattr(f"mien.{reader}.time", clock)
    for asker in ("recorder", "retention"):
        monkeypatch.setattr(f"mien.runtime.{asker}.clock_synced", lambda: clock.is_synced)
    return clock
