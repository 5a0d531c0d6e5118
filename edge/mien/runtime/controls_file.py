"""`controls.json`: what commands have set in place of the config, and the snooze."""

import logging
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, JsonValue, ValidationError

from mien.analysis.settings import Analysis
from mien.common.clock import LAST_TIME_S
from mien.common.files import replacing
from mien.runtime.quiet_hours import QuietHours
from mien.runtime.snooze import LONGEST_SNOOZE_S, Snooze

log = logging.getLogger(__name__)
FILE_NAME = "controls.json"


class Adjustable(Analysis):
    """`[analysis]` and the quiet hours, which hold every key that a command can change."""

    quiet_hours: QuietHours = None


class Kept(NamedTuple):
    """`is_outdated` is whether the file has a choice that the config has since overruled."""

    settings: Adjustable
    snooze: Snooze | None = None
    is_outdated: bool = False


class _Choice(BaseModel):
    value: JsonValue
    in_place_of: JsonValue


class _StoredSnooze(BaseModel):
    until_s: float = Field(ge=0, le=LAST_TIME_S)
    length_s: float = Field(gt=0, le=LONGEST_SNOOZE_S)


class _Stored(BaseModel):
    format: Literal[1] = 1
    choices: dict[str, _Choice] = {}
    snooze: _StoredSnooze | None = None


class ControlsFile:
    """A choice takes the place of the config's value, until that value is itself changed."""

    def __init__(self, folder: Path, configured: Adjustable) -> None:
        self.path = folder / FILE_NAME
        self._configured = configured

    def read(self) -> Kept:
        try:
            return self._kept(_Stored.model_validate_json(self.path.read_bytes()))
        except FileNotFoundError:
            return Kept(self._configured)
        except (OSError, ValidationError):
            log.warning("%s cannot be read, so the config's settings hold", self.path)
            return Kept(self._configured)

    def write(self, settings: Adjustable, snooze: Snooze | None) -> None:
        stored = _Stored(choices=self._choices(settings))
        if snooze:
            stored.snooze = _StoredSnooze(until_s=snooze.until_s, length_s=snooze.length_s)
        with replacing(self.path) as file:
            file.write(stored.model_dump_json().encode())

    def changed_keys(self, settings: Adjustable) -> list[str]:
        return list(self._choices(settings))

    def _choices(self, settings: Adjustable) -> dict[str, _Choice]:
        configured = self._configured.model_dump()
        return {
            key: _Choice(value=value, in_place_of=configured[key])
            for key, value in settings.model_dump().items()
            if value != configured[key]
        }

    def _kept(self, stored: _Stored) -> Kept:
        configured = self._configured.model_dump()
        chosen = {
            key: choice.value
            for key, choice in stored.choices.items()
            if choice.in_place_of == configured.get(key)
        }
        snooze = stored.snooze
        return Kept(
            settings=Adjustable.model_validate(configured | chosen),
            snooze=Snooze.until(snooze.until_s, snooze.length_s) if snooze else None,
            is_outdated=chosen.keys() != stored.choices.keys(),
        )
