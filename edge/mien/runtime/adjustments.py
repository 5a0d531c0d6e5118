"""The settings that people change while a device runs: sensitivity, zones, quiet hours, snooze."""

import json
import logging
from datetime import tzinfo
from pathlib import Path

from pydantic import ValidationError

from mien.common.clock import local_now, wall_s
from mien.common.commands import Command
from mien.common.control import ControlState, Muted
from mien.common.errors import MienError
from mien.common.files import remove_drafts
from mien.common.key_errors import explain_key_error
from mien.common.text import counted
from mien.runtime.controls_file import Adjustable, ControlsFile
from mien.runtime.quiet_hours import is_quiet
from mien.runtime.saver import Saver
from mien.runtime.snooze import Snooze, parse_snooze_s

log = logging.getLogger(__name__)


class Adjustments:
    """For the loop's thread. `settings` are those that hold now."""

    def __init__(self, folder: Path, configured: Adjustable, timezone: tzinfo | None) -> None:
        self._timezone = timezone
        self._file = ControlsFile(folder, configured)
        self._saver = Saver("a setting", self._file.path, self._write)
        remove_drafts(folder, self._file.path.name)
        self.settings, self._snooze, is_outdated = self._file.read()
        if is_outdated:
            self._saver.save()
        self._log_what_holds()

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
        if key == "ignore" and (fault := _empty_zone(changed)):
            raise MienError(fault)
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

    def _write(self) -> None:
        self._file.write(self.settings, self._snooze)

    def _log_what_holds(self) -> None:
        """Each may be why no alert comes, long after it was set."""
        if keys := self._file.changed_keys(self.settings):
            log.info("%s sets %s, in place of the config", self._file.path, ", ".join(keys))
        if fault := _empty_zone(self.settings):
            log.warning("analysis.%s", fault)
        if self.settings.quiet_hours:
            log.info("%s", self._quiet_hours_in_words())
        if self._snooze and not self._snooze.is_over:
            log.info("alerts are snoozed until %s", self._snooze.until_stamp)


def _empty_zone(settings: Adjustable) -> str | None:
    for number, (left, top, width, height) in enumerate(settings.ignore, start=1):
        if min(width, height, 1 - left, 1 - top) == 0:
            return f"ignore[{number}]: covers none of the picture; want [left, top, width, height]"
    return None


def _parse_zones(text: str) -> object:
    if text.lower() == "off":
        return []
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise MienError("ignore: want JSON such as [[0.7, 0, 0.3, 0.4]], or off") from None
