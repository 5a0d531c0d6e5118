"""The history a day at a time, so that a year takes no more memory than a week."""

from collections.abc import Iterator
from datetime import date, timedelta, tzinfo
from typing import NamedTuple

from mien.common.clock import local_time, midnight_s
from mien.history.database import Database
from mien.history.records import Activity, Alert


class Day(NamedTuple):
    date: date
    minutes: list[Activity]
    alerts: list[Alert]


def days(database: Database, from_s: float, zone: tzinfo | None) -> Iterator[Day]:
    """Those with any rows. The file is free between them, so a slow reader stops nobody."""
    while (first_s := database.first_time_s(from_s)) is not None:
        day = local_time(first_s, zone).date()
        end_s = midnight_s(day + timedelta(days=1), zone)
        yield Day(day, database.minutes(from_s, end_s), database.alerts(from_s, end_s))
        from_s = end_s
