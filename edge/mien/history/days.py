"""The history a day at a time, so that a year takes no more memory than a week."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from functools import cached_property

from mien.common.clock import local_time, midnight_s
from mien.history.database import Database
from mien.history.records import Activity, Alert


@dataclass(frozen=True)
class Day:
    """Its rows are read when they are asked for."""

    date: date
    start_s: float
    end_s: float
    database: Database

    @cached_property
    def minutes(self) -> list[Activity]:
        return self.database.minutes(self.start_s, self.end_s)

    @cached_property
    def alerts(self) -> list[Alert]:
        return self.database.alerts(self.start_s, self.end_s)


def days(database: Database, from_s: float, zone: tzinfo | None) -> Iterator[Day]:
    """Those with any rows. The file is free between them, so a slow reader stops nobody."""
    while (first_s := database.first_time_s(from_s)) is not None:
        day = local_time(first_s, zone).date()
        end_s = midnight_s(day + timedelta(days=1), zone)
        yield Day(day, from_s, end_s, database)
        from_s = end_s
