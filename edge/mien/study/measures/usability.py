"""Whether enough of a recording, or of a condition, shows a face to go by."""

from dataclasses import dataclass

from mien.study.record import DIGITS, Totals

# With no more than this share of usable time, it is flagged.
LITTLE_USABLE_SHARE = 0.7


@dataclass(frozen=True)
class Usability:
    """Of a stretch of time that has these `totals`, and besides them `gap_s` with no frames."""

    totals: Totals
    gap_s: float

    @property
    def length_s(self) -> float:
        return self.totals.duration_s + self.gap_s

    @property
    def share(self) -> float:
        return round(self.totals.usable_s / self.length_s, DIGITS) if self.length_s else 0.0

    @property
    def is_little(self) -> bool:
        """A hand at the face does not count against it, or self-touch would be filtered away."""
        totals = self.totals
        touch_share = totals.signs.get("self_touch_share") or 0.0
        touch_s = touch_share * (totals.signs.get("self_touch_watched_s") or 0.0)
        return totals.usable_s + touch_s <= LITTLE_USABLE_SHARE * self.length_s

    def __str__(self) -> str:
        lost_s = {
            "the face was not found": self.totals.empty_s,
            "no frames": self.gap_s,
            str(self.totals.unknown_code).replace("_", " "): self.totals.unknown_s,
        }
        cause = max(lost_s, key=lost_s.__getitem__)
        return f"only {self.share:.0%} of the time has a usable face (main cause: {cause})"
