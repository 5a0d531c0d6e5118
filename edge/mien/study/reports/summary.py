"""A recording's summary, as one HTML file with a timeline for each person."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass

from mien.analysis.choice import side_at
from mien.analysis.records.observation import GRID_S, STATE_NAMES
from mien.analysis.records.result_json import FaceJson, FileLine
from mien.study.measures.coverage import coverage_of
from mien.study.measures.signs import SIGNS
from mien.study.record import PersonTotals, Record
from mien.study.reports.templates import render

# Time is drawn in slots. Each must be long enough to hold an analysed frame.
MOST_SLOTS = 450
SHORTEST_SLOT_S = 2 * GRID_S
MOST_TIMELINES = 6
# Okabe and Ito's colours, which colour-blind readers can tell apart, after a grey for neutral.
COLOURS = ("#c9ced6", "#f0e442", "#56b4e9", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")


@dataclass
class Stretch:
    name: str
    first_slot: int
    slots: int = 1


class Strip:
    """Which name leads in each slot."""

    def __init__(self) -> None:
        self._votes: dict[int, Counter[str]] = defaultdict(Counter)

    def add(self, slot: int, name: str) -> None:
        self._votes[slot][name] += 1

    def stretches(self) -> list[Stretch]:
        stretches: list[Stretch] = []
        for slot, votes in self._votes.items():
            ((leader, _),) = votes.most_common(1)
            last = stretches[-1] if stretches else None
            if last and last.name == leader and last.first_slot + last.slots == slot:
                last.slots += 1
            else:
                stretches.append(Stretch(leader, slot))
        return stretches


class Curve:
    """The mean of a value in each slot."""

    def __init__(self) -> None:
        self._sums: dict[int, float] = defaultdict(float)
        self._counts: dict[int, int] = defaultdict(int)

    def add(self, slot: int, value: float | None) -> None:
        if value is not None:
            self._sums[slot] += value
            self._counts[slot] += 1

    def svg_path(self) -> str:
        """Broken where nothing was measured. Up is negative, and "h0" draws a lone point."""
        moves = []
        for slot, total in self._sums.items():
            command = "L" if slot - 1 in self._sums else "M"
            moves.append(f"{command}{slot + 0.5} {-total / self._counts[slot]:.3f}h0")
        return "".join(moves)


class Timelines:
    """One person's."""

    def __init__(self) -> None:
        self.coverage = Strip()
        self.expression = Strip()
        self.score = Curve()
        self.states: dict[str, Curve] = defaultdict(Curve)

    def add(self, slot: int, face: FaceJson) -> None:
        self.coverage.add(slot, coverage_of([face]))
        if face["expression"]:
            self.expression.add(slot, face["expression"]["label"])
        self.score.add(slot, face["anxiety"]["score"] if face["anxiety"] else None)
        for name, value in (face["states"] or {}).items():
            self.states[name].add(slot, value)


class SummaryPage:
    """Takes each step of a recording whose last frame is at `last_t`, and then draws the page."""

    def __init__(self, last_t: float, labels: tuple[str, ...]) -> None:
        self._last_t = last_t
        self._slots = max(1, min(MOST_SLOTS, int(last_t / SHORTEST_SLOT_S)))
        is_photo = last_t == 0
        self._slot_s = SHORTEST_SLOT_S if is_photo else last_t / self._slots
        self._colours = dict(zip(labels, itertools.cycle(COLOURS), strict=False))
        self._coverage = Strip()
        self._timelines: dict[int, Timelines] = defaultdict(Timelines)
        self._frame_size: list[int] = []

    def add(self, line: FileLine) -> None:
        if not self._frame_size:
            self._frame_size = line["size"]
        slot = min(int(line["t"] / self._slot_s), self._slots - 1)
        self._coverage.add(slot, coverage_of(line["faces"]))
        for face in line["faces"]:
            self._timelines[face["track"]].add(slot, face)

    def html(self, record: Record) -> str:
        people = record.people
        in_time = [person for person in people if _in_view_s(person) > 0]  # so not in a photo
        longest = sorted(in_time, key=_in_view_s)[-MOST_TIMELINES:]
        width, height = self._frame_size
        return render(
            "summary.html",
            record=record,
            people=people,
            plotted=sorted(longest, key=lambda person: person.track),
            not_plotted=len(in_time) - len(longest),
            last_t=self._last_t,
            slots=self._slots,
            slot_s=self._slot_s,
            aspect=width / height,
            coverage=self._coverage,
            timelines=self._timelines,
            colours=self._colours,
            state_names=STATE_NAMES,
            signs=SIGNS,
            seats=_by_seat(people),
            place=_place_text,
            usual_expression=_usual_expression,
        )


def _in_view_s(person: PersonTotals) -> float:
    return person.totals.usable_s + person.totals.unknown_s


def _place_text(person: PersonTotals) -> str:
    side = side_at(person.x)
    return f"on the {side}" if side else "in the middle"


def _by_seat(people: list[PersonTotals]) -> list[list[PersonTotals]]:
    """Those whose numbers would be drawn over each other share a label."""
    seats: list[list[PersonTotals]] = []
    for person in people:
        seat = next((seat for seat in seats if _covers(seat[0], person)), None)
        if seat:
            seat.append(person)
        else:
            seats.append([person])
    return seats


def _covers(one: PersonTotals, other: PersonTotals) -> bool:
    return abs(one.x - other.x) < one.width / 2 and abs(one.y - other.y) < one.height / 2


def _usual_expression(person: PersonTotals) -> str:
    shares = person.totals.expression_shares
    return max(shares, key=shares.__getitem__, default="not readable")
