"""Decides whose face each tracklet shows: the same person, one who is back, or a newcomer.

While a face changes little from tick to tick, it is the same person, however they turn or
grimace. Only a new tracklet or a sudden change, such as a cut, asks the question. Whoever is not
then recognized is a newcomer: a wrong new track costs a baseline, and a wrong old one an alert.
Someone who was never readable has neither, and is known by their place alone.
"""

import itertools
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from mien.analysis.face.appearance import Appearance
from mien.analysis.imaging.region import Region
from mien.analysis.records.results import Merger

REMEMBER_S = 600.0
MAX_ABSENT_PEOPLE = 32
# Someone who was never readable keeps their track this long, in the same place.
REMEMBER_PLACE_S = 60.0
SAME_PLACE_MISMATCH = 0.5
# A face is continuous if either of its halves is this similar to what it was a tick ago.
CONTINUOUS_SIMILARITY = 0.5
# A face that is this similar to a person's gallery is that person.
SAME_SIMILARITY = 0.32
# To recognize someone from n samples takes this much more similarity, divided by n.
LONE_SAMPLE_MARGIN = 0.12
PROBE_LENGTH = 8
# A face that nobody's gallery matches becomes a new person after so many ticks.
CONFIRMING_TICKS = 2
# The same, while there is somebody absent whom it might yet match.
DECIDING_TICKS = 3
# A newcomer may still turn out to be somebody who has left, during so many readable ticks.
PROBATION_TICKS = 40
# A gallery holds running means over about a minute, and two seconds.
GALLERY_SPANS_TICKS = (240, 8)


class AppearanceSample(NamedTuple):
    """A face at one tick. `weight` is 1 if it shows well who it is, and 0 if it is unreadable."""

    appearance: Appearance | None
    weight: float
    place: Region | None = None


NO_SAMPLE = AppearanceSample(None, weight=0.0)


class Gallery:
    """How one person usually looks, and how they have just looked."""

    def __init__(self) -> None:
        self.count = 0
        self._means: dict[int, Appearance] = {}

    @property
    def usual(self) -> Appearance:
        """There is none until something has been added."""
        return self._means[max(GALLERY_SPANS_TICKS)].normalized()

    def add(self, appearance: Appearance) -> None:
        self.count += 1
        for ticks in GALLERY_SPANS_TICKS:
            mean = self._means.get(ticks, appearance)
            self._means[ticks] = mean.blended(appearance, 1 / min(self.count, ticks))

    def similarity(self, appearance: Appearance) -> float:
        return max(mean.normalized().similarity(appearance) for mean in self._means.values())

    def margin_of_likeness(self, other: "Gallery") -> float:
        """How far the similarity of their usual looks exceeds what one person needs."""
        needed = _needed_similarity(min(self.count, other.count))
        return self.usual.similarity(other.usual) - needed


def _needed_similarity(sample_count: int) -> float:
    return SAME_SIMILARITY + LONE_SAMPLE_MARGIN / sample_count


@dataclass(eq=False)
class Person:
    track: int
    arrived_at_s: float
    seen_at_s: float
    gallery: Gallery = field(default_factory=Gallery)
    place: Region | None = None

    def was_last_at(self, place: Region | None) -> bool:
        if self.place is None or place is None:
            return False
        return self.place.mismatch(place) <= SAME_PLACE_MISMATCH


@dataclass(eq=False)
class Assignment:
    """Whom a tracklet is taken for. While it is `in_doubt`, that is whom it last showed, if any.

    `probe` holds its latest appearances since the doubt began.
    `weighted_ticks` counts the ticks since then: by their samples' weights if there is a person to
    lose, and else in full.
    """

    person: Person | None = None
    in_doubt: bool = True
    latest: AppearanceSample = NO_SAMPLE
    probe: deque[Appearance] = field(default_factory=lambda: deque(maxlen=PROBE_LENGTH))
    weighted_ticks: float = 0.0

    @property
    def shown_person(self) -> Person | None:
        """A face that can be read, and is unlike its person, is not reported as them."""
        return None if self.in_doubt and self.latest.weight > 0 else self.person

    def take(self, sample: AppearanceSample) -> None:
        if not self.in_doubt and self._is_broken_by(sample):
            self.begin_doubt()
        self.latest = sample
        self.weighted_ticks += sample.weight if self.person else 1
        if sample.appearance is not None and sample.weight > 0:
            self.probe.append(sample.appearance)

    def begin_doubt(self) -> None:
        self.in_doubt = True
        self.probe.clear()
        self.weighted_ticks = 0.0

    def _is_broken_by(self, sample: AppearanceSample) -> bool:
        if sample.appearance is None or self.person is None or not self.person.gallery.count:
            return False
        before = self.latest.appearance
        if before and before.best_half_similarity(sample.appearance) >= CONTINUOUS_SIMILARITY:
            return False
        return self.person.gallery.similarity(sample.appearance) < SAME_SIMILARITY

    def best_match(self, people: list[Person]) -> Person | None:
        if not (self.probe and people):
            return None
        mean = self.probe[0]
        for count, appearance in enumerate(self.probe, start=1):
            mean = mean.blended(appearance, 1 / count)
        scores = {person: person.gallery.similarity(mean) for person in people}
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] >= _needed_similarity(len(self.probe)) else None


class Reidentifier:
    """Knows the people in view, and those who were in the last `remember_s`.

    `merged` holds the newcomers who, in the last update, turned out to be somebody known.
    """

    def __init__(self, remember_s: float = REMEMBER_S) -> None:
        self._remember_s = remember_s
        self._tracks = itertools.count(1)
        self.people: list[Person] = []
        self.merged: list[Merger] = []
        self._assignments: Collection[Assignment] = ()

    def update(
        self,
        samples: dict[Assignment, AppearanceSample],
        missed: list[Assignment],
        t: float,
        *,
        at_once: bool,
    ) -> None:
        """One tick of every tracklet in view. `at_once` decides now, as a photo needs."""
        self.merged = []
        self._assignments = [*samples, *missed]
        self._forget_the_long_absent(t)
        for assignment, sample in samples.items():
            assignment.take(sample)
            if assignment.person and not assignment.in_doubt:
                assignment.person.seen_at_s = t
                assignment.person.place = sample.place
        for assignment, sample in samples.items():
            self._decide(assignment, t, at_once=at_once)
            is_worth_keeping = not assignment.in_doubt and sample.weight > 0
            if assignment.person and sample.appearance is not None and is_worth_keeping:
                assignment.person.gallery.add(sample.appearance)

    def _forget_the_long_absent(self, t: float) -> None:
        held = {assignment.person for assignment in self._assignments}
        absent = [person for person in self.people if person not in held]
        recent = [person for person in absent if self._is_remembered(person, t)]
        recent.sort(key=lambda person: (person.gallery.count == 0, -person.seen_at_s))
        self.people = [person for person in self.people if person in held]
        self.people += recent[:MAX_ABSENT_PEOPLE]

    def _is_remembered(self, person: Person, t: float) -> bool:
        absent_s = t - person.seen_at_s
        was_readable = person.gallery.count > 0
        return absent_s <= self._remember_s and (was_readable or absent_s <= REMEMBER_PLACE_S)

    def _absent_since(self, t: float) -> list[Person]:
        """Those who were last seen before `t`, and could be recognized."""
        return [person for person in self.people if person.seen_at_s < t and person.gallery.count]

    def _decide(self, assignment: Assignment, t: float, *, at_once: bool) -> None:
        if assignment.person and not assignment.in_doubt:
            self._review_newcomer(assignment, assignment.person, t)
            return
        candidates = self._absent_since(t)
        match = assignment.best_match(candidates)
        needed_ticks = DECIDING_TICKS if candidates else CONFIRMING_TICKS
        if match:
            self._assign(assignment, match, t)
        elif at_once or assignment.weighted_ticks >= needed_ticks:
            person = self._unread_person_at(assignment.latest.place, t) or self._newcomer(t)
            self._assign(assignment, person, t)

    def _unread_person_at(self, place: Region | None, t: float) -> Person | None:
        for person in self.people:
            is_absent_and_unread = person.seen_at_s < t and not person.gallery.count
            if is_absent_and_unread and person.was_last_at(place):
                return person
        return None

    def _newcomer(self, t: float) -> Person:
        self.people.append(Person(next(self._tracks), arrived_at_s=t, seen_at_s=t))
        return self.people[-1]

    def _review_newcomer(self, assignment: Assignment, person: Person, t: float) -> None:
        """Someone who comes back may be too far off or turned away to be recognized at first."""
        if person.gallery.count < PROBATION_TICKS:
            match = assignment.best_match(self._absent_since(person.arrived_at_s))
            if match:
                self.people.remove(person)
                self.merged.append(Merger(person.track, match.track))
                self._assign(assignment, match, t)

    def _assign(self, assignment: Assignment, person: Person, t: float) -> None:
        for other in self._assignments:
            if other is not assignment and other.person is person:
                other.person = None
                other.begin_doubt()
        assignment.person = person
        assignment.in_doubt = False
        person.place = assignment.latest.place
        person.seen_at_s = t
