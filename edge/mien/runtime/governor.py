"""Deciding when a board is too slow or too hot to analyse every frame.

It then sheds all but the four frames a second that alerts need, even while the live page is open.
"""

from mien.common.control import ShedCause

REVIEW_S = 2.0
# Of the time, spent on frames.
OVERLOADED_SHARE = 0.9
# A Raspberry Pi starts to throttle itself at 80 °C.
HOT_C = 75.0
COOL_C = 70.0
FIRST_REST_S = 20.0
LONGEST_REST_S = 640.0


class Governor:
    """`cause` is None while nothing is shed."""

    def __init__(self) -> None:
        self.cause: ShedCause | None = None
        self._busy_s = 0.0
        self._reviewed_at_s = 0.0
        self._rest_s = FIRST_REST_S
        self._strained_at_s = 0.0
        self._recovered_at_s: float | None = None

    @property
    def is_shedding(self) -> bool:
        return self.cause is not None

    def spent(self, busy_s: float) -> None:
        self._busy_s += busy_s

    def is_due(self, now_s: float) -> bool:
        return now_s - self._reviewed_at_s >= REVIEW_S

    def review(self, now_s: float, temperature_c: float | None) -> None:
        is_slow = self._busy_s > OVERLOADED_SHARE * (now_s - self._reviewed_at_s)
        self._busy_s = 0.0
        self._reviewed_at_s = now_s
        heat_c = temperature_c or 0.0
        has_rested = now_s - self._strained_at_s >= self._rest_s
        if is_slow:
            self._shed("slow", now_s)
        elif heat_c >= HOT_C:
            self._shed("hot", now_s)
        elif self.is_shedding and has_rested and heat_c < COOL_C:
            self.cause = None
            self._recovered_at_s = now_s

    def _shed(self, cause: ShedCause, now_s: float) -> None:
        if not self.is_shedding:
            self._rest_s = self._next_rest_s(now_s)
        self.cause = cause
        self._strained_at_s = now_s

    def _next_rest_s(self, now_s: float) -> float:
        """Longer after each try that soon failed, so that a slow board does not keep trying."""
        if self._recovered_at_s is not None and now_s - self._recovered_at_s < self._rest_s:
            return min(2 * self._rest_s, LONGEST_REST_S)
        return FIRST_REST_S
