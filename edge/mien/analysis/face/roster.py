"""Whose face is in each place: the same person as before, one who is back, or a newcomer."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, field

from mien.analysis.face.life import Life
from mien.analysis.face.looks import Look, Looks
from mien.analysis.face.track import REMEMBER_S

# A face may be unlike itself for a moment, blurred or half hidden.
DOUBT_S, NEWCOMER_S = 0.75, 2.5
MOST_ABSENT = 32


@dataclass(eq=False)
class Occupant:
    track: int
    seen_at_s: float
    looks: Looks = field(default_factory=Looks)
    life: Life = field(default_factory=Life)


@dataclass(eq=False)
class Seat:
    occupant: Occupant
    unlike_s: float = 0.0

    @property
    def in_doubt(self) -> bool:
        return self.unlike_s >= DOUBT_S


class Roster:
    """Those in view, and those who were in the last half minute."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self.occupants: list[Occupant] = []

    def newcomer(self, t: float) -> Occupant:
        self.occupants.append(someone := Occupant(next(self._numbers), t))
        return someone

    def keep_up(self, seats: Collection[Seat], t: float) -> None:
        """`seats` are those with a face in them."""
        for seat in seats:
            seat.occupant.seen_at_s = t
        recent = [someone for someone in self.occupants if t - someone.seen_at_s <= REMEMBER_S]
        recent.sort(key=lambda someone: -someone.seen_at_s)
        self.occupants = recent[: len(seats) + MOST_ABSENT]

    def see(self, seat: Seat, look: Look | None, t: float, elapsed_s: float) -> None:
        """A face with a hand at it has no `look` to go by. Call `keep_up` first."""
        own = seat.occupant
        absent = (someone for someone in self.occupants if someone.seen_at_s < t)
        known = look and next(
            (o for o in itertools.chain([own], absent) if o.looks.has(look)), None
        )
        if look is None or (not known and own.looks and not own.looks.can_judge(look)):
            seat.unlike_s = min(seat.unlike_s, DOUBT_S / 2)
            return
        if not known and own.looks:
            seat.unlike_s += elapsed_s
            if seat.unlike_s < NEWCOMER_S:
                return
        seat.occupant = known or (self.newcomer(t) if own.looks else own)
        seat.occupant.looks.add(look, t)
        seat.occupant.seen_at_s, seat.unlike_s = t, 0.0
