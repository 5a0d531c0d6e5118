"""A slow account of the room, for a recorder that keeps every change for days."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mien.analysis.records.results import Face
from mien.mqtt.payloads import Mode

LEVELS_EVERY_S = 15.0
DIAGNOSTICS_EVERY_S = 300.0
# Somebody who looks away has not left.
PRESENT_FOR_S = 30.0


class Room(NamedTuple):
    anxiety: bool = False
    presence: bool | None = None
    people: int | None = None
    score: int | None = None
    expression: str | None = None
    paused: bool = False
    fault: str | None = None
    fps: int | None = None
    temperature_c: int | None = None


class RoomWatch:
    """Anxiety, the pause, a fault and an arrival change at once; all else waits its turn."""

    def __init__(self) -> None:
        self._room = Room()
        self._seen_at_s = self._levels_at_s = self._diagnosed_at_s = -math.inf
        self._start_levels()

    def _start_levels(self) -> None:
        self._people, self._peak, self._labels = 0, -1.0, Counter[str]()

    def diagnose(self, fps: float | None, temperature_c: float | None, now_s: float) -> None:
        started_or_stopped = bool(round(fps or 0)) != bool(self._room.fps)
        if now_s - self._diagnosed_at_s >= DIAGNOSTICS_EVERY_S or started_or_stopped:
            self._diagnosed_at_s = now_s
            self._room = self._room._replace(
                fps=None if fps is None else round(fps),
                temperature_c=None if temperature_c is None else round(temperature_c),
            )

    def _gather(self, people: Sequence[Face], now_s: float) -> None:
        self._seen_at_s, self._people = now_s, max(self._people, len(people))
        for face in people:
            if face.anxiety and face.anxiety.score is not None:
                self._peak = max(self._peak, face.anxiety.score)
        self._labels.update([face.expression.label for face in people if face.expression][:1])

    def see(
        self, mode: Mode, people: Sequence[Face], alerting: bool, fault: str | None, now_s: float
    ) -> Room:
        """`people` come largest first."""
        if people:
            self._gather(people, now_s)
        elif mode != "running":
            self._seen_at_s = -math.inf
            self._start_levels()
        present = now_s - self._seen_at_s < PRESENT_FOR_S or alerting
        before, presence = self._room, present if mode == "running" else None
        room = before._replace(
            anxiety=alerting, presence=presence, paused=mode == "paused", fault=fault
        )
        changed = (alerting, presence) != (before.anxiety, before.presence)
        if changed or now_s - self._levels_at_s >= LEVELS_EVERY_S:
            room = room._replace(
                people=None if presence is None else max(self._people, int(presence)),
                score=round(100 * self._peak) if self._peak >= 0 else None,
                expression=max(self._labels, key=self._labels.__getitem__, default=None),
            )
            self._levels_at_s = now_s
            self._start_levels()
        self._room = room
        return room
