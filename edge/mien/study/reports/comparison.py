"""One measure across a study's conditions: each participant's values, means, and paired changes."""

import itertools
import math
import statistics
from collections import defaultdict
from typing import NamedTuple

from mien.study.tables.conditions import Condition

# With more conditions than this, each is set against the first alone.
MOST_CONDITIONS_IN_ALL_PAIRS = 4
_ROUND_TOPS = (1, 2, 3, 4, 6, 8, 10)


class Point(NamedTuple):
    """`place` counts the conditions from 0."""

    place: int
    value: float
    is_flagged: bool


class Mean(NamedTuple):
    """`deviation` is the sample's standard deviation."""

    people: int
    value: float | None
    deviation: float | None


class Change(NamedTuple):
    """From one condition to another, within those who have both."""

    before: str
    after: str
    mean: Mean
    rose: int
    fell: int


class Comparison:
    """Flagged rows are drawn, and are in no mean. The `unmeasured` lack this measure alone."""

    def __init__(self, column: str, conditions: list[Condition]) -> None:
        self.names = list(dict.fromkeys(condition.name for condition in conditions))
        self.points: dict[str, list[Point]] = defaultdict(list)
        self.unmeasured: list[Condition] = []
        self._values: dict[str, dict[str, float]] = {name: {} for name in self.names}
        places = {name: place for place, name in enumerate(self.names)}
        for condition in sorted(conditions, key=lambda condition: places[condition.name]):
            value = condition.cells().get(column)
            if not isinstance(value, float):
                if not condition.flag:
                    self.unmeasured.append(condition)
                continue
            point = Point(places[condition.name], value, is_flagged=bool(condition.flag))
            self.points[condition.participant].append(point)
            if not point.is_flagged:
                self._values[condition.name][condition.participant] = value

    def axis_top(self) -> float:
        """A round number that no value exceeds."""
        highest = max(point.value for line in self.points.values() for point in line) or 1.0
        unit = 10.0 ** math.floor(math.log10(highest))
        return next(unit * top for top in _ROUND_TOPS if unit * top >= highest)

    def means(self) -> list[Mean]:
        return [_mean(list(self._values[name].values())) for name in self.names]

    def changes(self) -> list[Change]:
        pairs = list(itertools.combinations(self.names, 2))
        if len(self.names) > MOST_CONDITIONS_IN_ALL_PAIRS:
            pairs = pairs[: len(self.names) - 1]
        changes = [self._change(before, after) for before, after in pairs]
        return [change for change in changes if change.mean.people]

    def _change(self, before: str, after: str) -> Change:
        first, second = self._values[before], self._values[after]
        differences = [second[person] - first[person] for person in first if person in second]
        rose = sum(difference > 0 for difference in differences)
        fell = sum(difference < 0 for difference in differences)
        return Change(before, after, _mean(differences), rose, fell)


def _mean(values: list[float]) -> Mean:
    value = statistics.fmean(values) if values else None
    deviation = statistics.stdev(values) if len(values) > 1 else None
    return Mean(len(values), value, deviation)
