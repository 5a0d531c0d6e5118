"""Retrying something for ever without filling the log."""

import logging
import time

from mien.common.address import without_credentials

log = logging.getLogger(__name__)
FIRST_WAIT_S = 0.5
LONGEST_WAIT_S = 4.0
REPEAT_AFTER_S = 600.0
MAX_DISTINCT_WARNINGS = 5
# Something that fails again sooner than this is flapping, and its back-off goes on growing.
STEADY_AFTER_S = 10.0


class ThrottledLog:
    """Logs each distinct warning once in ten minutes, and only a few distinct ones."""

    def __init__(self) -> None:
        self._logged_at_s: dict[str, float] = {}

    def warn(self, text: str) -> bool:
        """Returns whether it was logged."""
        now_s = time.monotonic()
        self._logged_at_s = {
            known: at_s
            for known, at_s in self._logged_at_s.items()
            if now_s - at_s < REPEAT_AFTER_S
        }
        if text in self._logged_at_s or len(self._logged_at_s) >= MAX_DISTINCT_WARNINGS:
            return False
        log.warning("%s", text)
        self._logged_at_s[text] = now_s
        return True


class Outage:
    """Holds the present `fault` of `subject`, and logs it now and then, and the recovery."""

    def __init__(self, subject: str, fault: str | None = None) -> None:
        self.fault = fault
        self._subject = subject
        self._log = ThrottledLog()
        self._wait_s = FIRST_WAIT_S
        self._working_since_s: float | None = None
        self._must_log_recovery = True

    def failed(self, fault: str) -> float:
        """Returns the seconds to wait before the next try."""
        if self._log.warn(f"{self._subject} {fault}. mien keeps trying"):
            self._must_log_recovery = True
        self.fault = without_credentials(fault)
        wait_s = FIRST_WAIT_S if self._was_steady() else self._wait_s
        self._wait_s = min(2 * wait_s, LONGEST_WAIT_S)
        self._working_since_s = None
        return wait_s

    def works(self, news: str) -> None:
        self.fault = None
        if self._working_since_s is None:
            self._working_since_s = time.monotonic()
        if self._must_log_recovery:
            log.info("%s %s", self._subject, news)
            self._must_log_recovery = False

    def recovered(self, news: str) -> None:
        """As `works`, for something whose working is news only after a fault."""
        if self.fault:
            self.works(news)

    def _was_steady(self) -> bool:
        since_s = self._working_since_s
        return since_s is not None and time.monotonic() - since_s >= STEADY_AFTER_S
