"""Times in a recording, as people write them."""

import re

from mien.common.errors import MienError

_TIME = re.compile(
    r"""
    (?: (?: (?P<hours>\d+) : )? (?P<minutes>\d+) : )?
    (?P<seconds>
        (?: \d+ (?:[.,]\d*)? | [.,]\d+ )  # with a decimal point or comma
        (?: e[+-]?\d\d? )?                # as a spreadsheet may write it
    )
    [ ]? s?
    """,
    re.VERBOSE,
)


def parse_seconds(text: str) -> float:
    found = _TIME.fullmatch(text.lower())
    if not found:
        raise MienError(
            f"{text!r} is no time; want seconds, minutes:seconds or hours:minutes:seconds"
        )
    hours = float(found["hours"] or 0)
    minutes = float(found["minutes"] or 0)
    seconds = float(found["seconds"].replace(",", "."))
    return 3600 * hours + 60 * minutes + seconds


def clock_text(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
