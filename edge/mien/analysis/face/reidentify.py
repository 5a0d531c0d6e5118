"""Decides whose face a tracklet shows: the same person, one who is back, or a newcomer."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, field

from mien.analysis.face.appearance import Appearance, Gallery
from mien.analysis.face.liveness import Liveness
from mien.analysis.face.track import REMEMBER_S

# A face may be unlike itself for a moment, blurred or half hidden. After so long it is in doubt,
DOUBT_S = 0.75
# and after so long it is somebody else's.
NEWCOMER_S = 2.5
MAX_ABSENT_PEOPLE = 32


@dataclass(eq=False)
class Person:
    track: int
    seen_at_s: float
    gallery: Gallery = field(default_factory=Gallery)
    liveness: Liveness = field(default_factory=Liveness)


@dataclass(eq=False)
class Assignment:
    """The person whom a tracklet is taken for, and how long it has looked unlike them."""

    person: Person
    unlike_s: float = 0.0

    @property
    def in_doubt(self) -> bool:
        return self.unlike_s >= DOUBT_S

    def distrust(self) -> None:
        self.unlike_s = DOUBT_S

    def give_benefit_of_doubt(self) -> None:
        self.unlike_s = min(self.unlike_s, DOUBT_S / 2)

    def confirm(self, person: Person, appearance: Appearance, t: float) -> None:
        self.person = person
        self.unlike_s = 0.0
        person.gallery.add(appearance, t)
        person.seen_at_s = t


class Reidentifier:
    """Knows the people in view, and those who were in the last half minute."""

    def __init__(self) -> None:
        self._tracks = itertools.count(1)
        self.people: list[Person] = []

    def add_person(self, t: float) -> Person:
        person = Person(next(self._tracks), seen_at_s=t)
        self.people.append(person)
        return person

    def mark_present(self, present: Collection[Person], t: float) -> None:
        """Note who is in view, and forget those who have long been away."""
        for person in present:
            person.seen_at_s = t
        recent = [person for person in self.people if t - person.seen_at_s <= REMEMBER_S]
        recent.sort(key=lambda person: -person.seen_at_s)
        self.people = recent[: len(present) + MAX_ABSENT_PEOPLE]

    def update(
        self, assignment: Assignment, appearance: Appearance | None, t: float, elapsed_s: float
    ) -> None:
        """A face with a hand at it has no `appearance` to go by. Call `mark_present` first."""
        if appearance is None:
            assignment.give_benefit_of_doubt()
            return
        gallery = assignment.person.gallery
        match = self._find_match(assignment.person, appearance, t)
        if match:
            assignment.confirm(match, appearance, t)
        elif gallery.is_empty:
            assignment.confirm(assignment.person, appearance, t)
        elif not gallery.has_pose_of(appearance):
            assignment.give_benefit_of_doubt()
        else:
            assignment.unlike_s += elapsed_s
            if assignment.unlike_s >= NEWCOMER_S:
                assignment.confirm(self.add_person(t), appearance, t)

    def _find_match(self, expected: Person, appearance: Appearance, t: float) -> Person | None:
        absent = [person for person in self.people if person.seen_at_s < t]
        for person in [expected, *absent]:
            if person.gallery.matches(appearance):
                return person
        return None
