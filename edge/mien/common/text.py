"""Text on its way out of mien: to a terminal, or as JSON."""

import json
from collections.abc import Mapping


def printable(text: str) -> str:
    """One line, with nothing that a terminal would act on."""
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    return character if character.isprintable() else character.encode("unicode_escape").decode()


def storable(text: str) -> str:
    """What was typed or read as a file's name may hold bytes that are no text. Each becomes ?."""
    return text.encode(errors="replace").decode()


def to_json(payload: Mapping[str, object]) -> str:
    """One line. NaN is refused, since JSON has no such number."""
    return json.dumps(payload, allow_nan=False)


def counted(count: int, noun: str) -> str:
    """Such as "1 event" or "2 events"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
