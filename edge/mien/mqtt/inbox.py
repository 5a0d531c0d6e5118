"""What a device hears from the broker: commands, and another device that speaks under its name."""

import math
import secrets
import time

from pydantic import BaseModel, ValidationError

from mien.common.control import COMMANDS, CommandQueue
from mien.common.limits import MAX_WATCHED_PAYLOAD_BYTES
from mien.common.outage import ThrottledLog

CLASH_LASTS_S = 60.0


class _HealthOfAnyRelease(BaseModel):
    run: str


class Inbox:
    """Filled on the link's thread. `run` tells this process's `health` from a namesake's."""

    def __init__(self, commands: CommandQueue) -> None:
        self.run = secrets.token_hex(4)
        self._commands = commands
        self._namesake_heard_at_s = -math.inf
        self._log = ThrottledLog()

    @property
    def name_clash(self) -> bool:
        return time.monotonic() - self._namesake_heard_at_s < CLASH_LASTS_S

    def hear_command(self, payload: bytes, *, retained: bool) -> None:
        if not payload:  # this only clears a retained command
            return
        word = payload.decode(errors="replace").strip().strip("\"'").lower()
        if retained:
            self._log.warn("a retained command is ignored; send commands without retain")
        elif word in COMMANDS:
            self._commands.put(COMMANDS[word])
        else:
            self._log.warn("an unknown command is ignored; send pause, resume or recalibrate")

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
