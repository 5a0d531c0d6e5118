"""Times in a recording, as people write them."""

import re

from mien.common.errors import MienError

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?) ?s?")


def parse_seconds(text: str) -> float:
    if not (found := _TIME.fullmatch(text.lower())):
        raise MienError(
            f"{text!r} is no time; want seconds, minutes:seconds or hours:minutes:seconds"
        )
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in found.groups())
    return 3600 * hours + 60 * minutes + seconds


def clock_text(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
