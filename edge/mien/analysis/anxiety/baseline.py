"""A person's own calm face, which takes over from the typical person's as it becomes known."""

import math
from collections import deque

from mien.analysis.anxiety.features import Reference
from mien.analysis.anxiety.grid import PITCH, YAW
from mien.analysis.anxiety.windows import WINDOW_SAMPLES, Window
from mien.analysis.records.observation import GRID_S
from mien.common.arrays import Floats

# With this much calm behind it, a baseline is wholly the person's own.
FULLY_KNOWN_S = 8.0
# A remembered resting face counts as this much calm, which today's takes a while to outweigh.
REMEMBERED_S = 2 * FULLY_KNOWN_S
# After this much newer calm, old calm counts 1/e as much, so the baseline follows light and
# posture. It does not fade while the face is raised, or lasting fear would come to pass for calm.
MEMORY_S = 120.0
# A head that has turned this far from the baseline's leaves 1/e of its share: the same calm face
# looks too different from there.
TURN_DEG = 35.0
_KEPT_EACH_WINDOW = math.exp(-GRID_S / MEMORY_S)


class Baseline:
    """A `resting` sample, which the user chose, is wholly known and never changes."""

    def __init__(self, typical: Floats, resting: Floats | None = None) -> None:
        self._typical = typical
        self._is_fixed = resting is not None
        self._own = typical if resting is None else resting
        self._calm_s = FULLY_KNOWN_S if self._is_fixed else 0.0
        self._on_trial: deque[Floats] = deque()

    def start_from(self, remembered: Floats) -> None:
        """From a resting face of another day. Today's light and posture are learnt as usual."""
        if not self._is_fixed:
            self._own = remembered
            self._calm_s = REMEMBERED_S
            self._on_trial.clear()

    def reference_for(self, window: Window) -> Reference:
        known_share = min(self._calm_s / FULLY_KNOWN_S, 1.0)
        turn_deg = math.dist(window.mean[[YAW, PITCH]], self._own[[YAW, PITCH]])
        personal = known_share * math.exp(-((turn_deg / TURN_DEG) ** 2))
        return Reference.between(self._typical, self._own, personal)

    def update(self, window: Window, *, is_calm: bool) -> None:
        """A calm window is learnt only once every window that overlaps it has been calm too."""
        if self._is_fixed:
            return
        if not is_calm:
            self._on_trial.clear()
            return
        self._on_trial.append(window.mean)
        if len(self._on_trial) >= WINDOW_SAMPLES:
            self._learn(self._on_trial.popleft())

    def _learn(self, calm_mean: Floats) -> None:
        self._calm_s = self._calm_s * _KEPT_EACH_WINDOW + GRID_S
        self._own = self._own + (calm_mean - self._own) * (GRID_S / self._calm_s)
