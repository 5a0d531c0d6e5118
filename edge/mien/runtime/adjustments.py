"""The settings that people change while a device runs: sensitivity, zones, quiet hours, snooze.

Each takes the place of the config's value, until the config's value is itself changed.
"""

import json
import logging
from datetime import tzinfo
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, JsonValue, ValidationError

from mien.analysis.settings import Analysis
from mien.common.clock import local_now, wall_s
from mien.common.commands import Command
from mien.common.control import ControlState, Muted
from mien.common.errors import MienError
from mien.common.files import remove_drafts, replacing
from mien.common.key_errors import explain_key_error
from mien.common.text import counted
from mien.runtime.quiet_hours import QuietHours, is_quiet
from mien.runtime.snooze import LONGEST_SNOOZE_S, Snooze, parse_snooze_s
from mien.runtime.state_dir import Saver

log = logging.getLogger(__name__)
FILE_NAME = "controls.json"
_LAST_TIME_S = 2**35  # in the year 3058


class Adjustable(Analysis):
    """The keys of the config among which are those that a command can change."""

    quiet_hours: QuietHours = None


class _Choice(BaseModel):
    value: JsonValue
    in_place_of: JsonValue


class _StoredSnooze(BaseModel):
    until_s: float = Field(ge=0, le=_LAST_TIME_S)
    length_s: float = Field(gt=0, le=LONGEST_SNOOZE_S)


class _Stored(BaseModel):
    format: Literal[1] = 1
    choices: dict[str, _Choice] = {}
    snooze: _StoredSnooze | None = None


class Adjustments:
    """For the loop's thread. `settings` are those that hold now."""

    def __init__(self, folder: Path, configured: Adjustable, timezone: tzinfo | None) -> None:
        self.settings = configured
        self._configured = configured.model_dump()
        self._timezone = timezone
        self._snooze: Snooze | None = None
        self._path = folder / FILE_NAME
        self._saver = Saver("a setting", self._path, self._write)
        self._load()

    @property
    def fault(self) -> str | None:
        return self._saver.fault

    def muted(self) -> Muted | None:
        if self._snooze and not self._snooze.is_over:
            return "snoozed"
        hours = self.settings.quiet_hours
        return "quiet_hours" if hours and is_quiet(hours, local_now(self._timezone)) else None

    def state(self) -> ControlState:
        snooze = self._snooze
        return ControlState(
            sensitivity=self.settings.sensitivity,
            ignore=tuple(map(tuple, self.settings.ignore)),
            quiet_hours=self.settings.quiet_hours,
            snoozed_until=snooze.until_stamp if snooze else None,
            snooze_min=snooze.length_s / 60 if snooze else None,
            muted=self.muted(),
        )

    def keep_up(self) -> None:
        """Call it at each turn."""
        if self._snooze and self._snooze.is_over:
            self._snooze = None
            self._saver.save()  # or a clock that is behind would revive it after a restart
        self._saver.retry()

    def obey(self, command: Command) -> str:
        """Takes `sensitivity`, `ignore`, `quiet` and `snooze`. Returns words that confirm it."""
        match command.name:
            case "sensitivity":
                self._change("sensitivity", command.argument)
                return f"the sensitivity is {self.settings.sensitivity}"
            case "ignore":
                self._change("ignore", _parse_zones(command.argument))
                return f"mien ignores {counted(len(self.settings.ignore), 'zone')}"
            case "quiet":
                self._change("quiet_hours", command.argument)
                return self._quiet_hours_in_words()
            case _:
                return self._start_snooze(parse_snooze_s(command.argument))

    def _change(self, key: str, value: object) -> None:
        try:
            changed = Adjustable.model_validate(self.settings.model_dump() | {key: value})
        except ValidationError as error:
            raise MienError(explain_key_error(error, Adjustable)) from None
        if changed != self.settings:
            self.settings = changed
            self._saver.save()

    def _quiet_hours_in_words(self) -> str:
        if not self.settings.quiet_hours:
            return "there are no quiet hours"
        # The time shows a device that is in the wrong time zone.
        now = local_now(self._timezone)
        return f"the quiet hours are {self.settings.quiet_hours}, and here it is {now:%H:%M %Z}"

    def _start_snooze(self, length_s: float) -> str:
        self._snooze = Snooze.until(wall_s() + length_s, length_s) if length_s else None
        self._saver.save()
        if not self._snooze:
            return "alerts are not snoozed"
        return f"alerts are snoozed for {length_s / 60:g} min"

    def _stored(self) -> _Stored:
        stored = _Stored()
        for key, value in self.settings.model_dump().items():
            if value != self._configured[key]:
                stored.choices[key] = _Choice(value=value, in_place_of=self._configured[key])
        if snooze := self._snooze:
            stored.snooze = _StoredSnooze(until_s=snooze.until_s, length_s=snooze.length_s)
        return stored

    def _write(self) -> None:
        with replacing(self._path) as file:
            file.write(self._stored().model_dump_json().encode())

    def _load(self) -> None:
        remove_drafts(self._path)
        try:
            self._restore(_Stored.model_validate_json(self._path.read_bytes()))
        except FileNotFoundError:
            return
        except (OSError, ValidationError):
            log.warning("%s cannot be read, so the config's settings hold", self._path)

    def _restore(self, stored: _Stored) -> None:
        chosen = {
            key: choice.value
            for key, choice in stored.choices.items()
            if choice.in_place_of == self._configured.get(key)
        }
        self.settings = Adjustable.model_validate(self._configured | chosen)
        if stored.snooze:
            self._snooze = Snooze.until(stored.snooze.until_s, stored.snooze.length_s)
        if chosen:
            log.info("%s sets %s, in place of the config", self._path, ", ".join(chosen))
        if chosen.keys() != stored.choices.keys():
            self._saver.save()


def _parse_zones(text: str) -> object:
    if text.lower() == "off":
        return []
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise MienError("ignore: want JSON such as [[0.7, 0, 0.3, 0.4]], or off") from None
