"""What a device hears from the broker: commands, and another device that speaks under its name."""

import math
import secrets
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from mien.common.commands import COMMAND_NAMES, Answer, CommandName, CommandQueue, parse_command
from mien.common.errors import MienError
from mien.common.limits import MAX_WATCHED_PAYLOAD_BYTES
from mien.common.outage import ThrottledLog

CLASH_LASTS_S = 60.0


class Outcome(NamedTuple):
    command: CommandName | None
    ok: bool
    message: str


class _HealthOfAnyRelease(BaseModel):
    run: str


class Inbox:
    """Filled on the link's thread. `run` tells this process's `health` from a namesake's."""

    def __init__(
        self, commands: CommandQueue, allowed: Collection[CommandName] = COMMAND_NAMES
    ) -> None:
        self.run = secrets.token_hex(4)
        self._commands = commands
        self._allowed = allowed
        self._namesake_heard_at_s = -math.inf
        self._log = ThrottledLog()

    @property
    def name_clash(self) -> bool:
        return time.monotonic() - self._namesake_heard_at_s < CLASH_LASTS_S

    def hear_command(
        self, payload: bytes, reply: Callable[[Outcome], None], *, retained: bool
    ) -> None:
        """`reply` may be called later, on the loop's thread."""
        if not payload:  # this only clears a retained command
            return
        if retained:
            self._log.warn("a retained command is ignored; send commands without retain")
            return
        try:
            command = parse_command(payload.decode("utf-8-sig", errors="replace"))
        except MienError as error:
            reply(self._refused(None, str(error)))
            return
        if command.name in self._allowed:
            answer = self._commands.put(command)
            answer.add_done_callback(lambda _: reply(self._outcome(command.name, answer)))
        else:
            error_words = f"{command.name}: not allowed over MQTT; add it to mqtt.commands"
            reply(self._refused(command.name, error_words))

    def hear_health(self, payload: bytes, *, retained: bool) -> None:
        if retained or len(payload) > MAX_WATCHED_PAYLOAD_BYTES:
            return
        try:
            run = _HealthOfAnyRelease.model_validate_json(payload).run
        except ValidationError:
            return
        if run != self.run:
            self._namesake_heard_at_s = time.monotonic()
            self._log.warn("another device publishes under this name; rename one of them")

    def _outcome(self, name: CommandName, answer: Answer) -> Outcome:
        if error := answer.exception():
            return self._refused(name, str(error))
        return Outcome(name, ok=True, message=answer.result())

    def _refused(self, name: CommandName | None, message: str) -> Outcome:
        self._log.warn(f"refused over MQTT: {message}")
        return Outcome(name, ok=False, message=message)
