"""What each folder of results is about, and the name that it gets for that."""

import hashlib
import os
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from mien.analysis.choice import Side
from mien.study.record import Record

_LONGEST_NAME_BYTES = 120
# A folder's name ends in as few digits of a hash as set it apart.
_SUFFIX_DIGITS = (6, 12, 64)


class Subject(NamedTuple):
    """What a folder is about: a recording, and which face in it."""

    quoted_path: str
    face: Side | int | None


def subject_in(record: Record) -> Subject:
    return Subject(record.files[0].quoted_path, record.face)


class Namer:
    """Gives each subject a folder of its own. `existing` has each folder that there is, by name."""

    def __init__(self, existing: dict[str, Subject]) -> None:
        self._names = {subject: name for name, subject in reversed(existing.items())}
        # Some disks do not tell upper case from lower.
        self._taken = {name.casefold() for name in existing}

    def name_for(self, subject: Subject, stem: str) -> str:
        if subject in self._names:
            return self._names[subject]
        start = os.fsencode(stem)[:_LONGEST_NAME_BYTES].decode(errors="ignore").lstrip(".")
        identity = unquote_to_bytes(subject.quoted_path + str(subject.face or ""))
        suffix = hashlib.sha256(identity).hexdigest()
        candidates = (f"{start}-{suffix[:digits]}" for digits in _SUFFIX_DIGITS)
        name = next(name for name in candidates if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return name
