"""Shedding work when the board is too slow or too hot. Nothing that alerts need is ever shed."""

from typing import Literal

# In order: first, expression is read four times a second; then only those frames are analysed.
Shed = Literal["nothing", "expression", "frames"]
ORDER: tuple[Shed, ...] = ("nothing", "expression", "frames")
REVIEW_S = 2.0
# Of the time, spent on frames.
OVERLOADED_SHARE = 0.9
# A Raspberry Pi starts to throttle itself at 80 °C.
HOT_C, COOL_C = 75.0, 70.0
FIRST_REST_S, LONGEST_REST_S = 20.0, 640.0


class Governor:
    def __init__(self) -> None:
        self.cause: Literal["slow", "hot"] | None = None
        self._level, self._rest_s = 0, FIRST_REST_S
        self._busy_s = self._reviewed_at_s = self._changed_at_s = 0.0
        self._is_on_trial = False

    @property
    def shed(self) -> Shed:
        return ORDER[self._level]

    def spent(self, busy_s: float) -> None:
        self._busy_s += busy_s

    def is_due(self, now_s: float) -> bool:
        return now_s - self._reviewed_at_s >= REVIEW_S

    def review(self, now_s: float, temperature_c: float | None) -> None:
        slow = self._busy_s > OVERLOADED_SHARE * (now_s - self._reviewed_at_s)
        self._busy_s, self._reviewed_at_s, heat_c = 0.0, now_s, temperature_c or 0.0
        held_s = now_s - self._changed_at_s
        # Heat takes a while to answer to less work.
        if slow or (heat_c >= HOT_C and (held_s >= FIRST_REST_S or not self._level)):
            if self._is_on_trial:  # so that a board which is simply too slow does not keep trying
                self._rest_s = min(2 * self._rest_s, LONGEST_REST_S)
            self._level, self.cause = (
                min(self._level + 1, len(ORDER) - 1),
                "slow" if slow else "hot",
            )
            self._changed_at_s, self._is_on_trial = now_s, False
        elif held_s >= self._rest_s and heat_c < COOL_C:
            self._rest_s = FIRST_REST_S if self._is_on_trial else self._rest_s
            self._changed_at_s, self._is_on_trial = now_s, self._level > 0
            self._level = max(self._level - 1, 0)
            self.cause = self.cause if self._level else None
