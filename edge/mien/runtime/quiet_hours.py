"""The hours of each day in which alerts are held back, such as 22:00-07:00."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import PlainValidator

_REMEDY = 'want two times of day, such as "22:00-07:00"'
_BETWEEN = re.compile(r"\s*(?:[-\N{EN DASH}\N{EM DASH}]|\bto\b)\s*")
_TIME_OF_DAY = re.compile(r"(?P<hour>\d\d?)(?:[:.](?P<minute>[0-5]\d))?\s*(?P<half>am|pm)?")
_IN_FULL = re.compile(r"\d\d[:.]\d\d")


def _normal_form(value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str):
        raise ValueError(_REMEDY)
    text = value.strip().lower()
    if text == "off":
        return None
    typed = _BETWEEN.split(text)
    if len(typed) != 2:
        raise ValueError(_REMEDY)
    start, end = map(_time_of_day, typed)
    if start == end:
        raise ValueError(f"they begin and end at the same time; {_REMEDY}")
    if _may_lack_am_or_pm(typed, start, end):
        raise ValueError('morning or evening? Want "22:00-07:00", or "10pm-7am"')
    return f"{start}-{end}"


def _may_lack_am_or_pm(typed: list[str], start: str, end: str) -> bool:
    """Taken as they stand, "11-7" and "9-11pm" would mute most of the day."""
    has_half = [text.endswith(("am", "pm")) for text in typed]
    if any(has_half):
        return not all(has_half)
    is_in_full = all(map(_IN_FULL.fullmatch, typed))
    passes_midnight = end < start
    may_start_after_noon = start < "13:00"
    return passes_midnight and may_start_after_noon and not is_in_full


def _time_of_day(text: str) -> str:
    found = _TIME_OF_DAY.fullmatch(text)
    if not found:
        raise ValueError(_REMEDY)
    hour = int(found["hour"])
    minute = int(found["minute"] or 0)
    latest = (12, 59) if found["half"] else (24, 0)
    if (hour, minute) > latest:
        raise ValueError(_REMEDY)
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    return f"{hour % 24:02}:{minute:02}"


# Once it is checked, it is None or has the form HH:MM-HH:MM.
QuietHours = Annotated[str | None, PlainValidator(_normal_form)]


def is_quiet(hours: str, now: datetime) -> bool:
    start, end = hours.split("-")
    time_of_day = f"{now:%H:%M}"
    if start < end:
        return start <= time_of_day < end
    return time_of_day >= start or time_of_day < end
