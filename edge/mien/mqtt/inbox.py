"""What a device hears: commands, and another device that speaks under its name."""

import math
import secrets
import time
from collections import deque
from typing import get_args

from pydantic import BaseModel, ValidationError

from mien.common.limits import MAX_COMMANDS_PER_S, MAX_WATCHED_PAYLOAD_BYTES
from mien.common.outage import ThrottledLog
from mien.mqtt.payloads import Command

COMMANDS: dict[bytes, Command] = {name.encode(): name for name in get_args(Command)}
CLASH_LASTS_S = 60.0


class _Health(BaseModel):
    run: str


class Inbox:
    """Filled on the link's and the page's threads, and read on the loop's."""

    def __init__(self) -> None:
        self.run = secrets.token_hex(4)
        self._commands: deque[Command] = deque(maxlen=len(COMMANDS))
        self._taken_at_s = self._twin_heard_at_s = -math.inf
        self._command_log, self._clash_log = ThrottledLog(), ThrottledLog()

    @property
    def name_clash(self) -> bool:
        return time.monotonic() - self._twin_heard_at_s < CLASH_LASTS_S

    def take_command(self) -> Command | None:
        """Few a second, since each may write to the card and reopen the camera."""
        if not self._commands or time.monotonic() - self._taken_at_s < 1 / MAX_COMMANDS_PER_S:
            return None
        self._taken_at_s = time.monotonic()
        return self._commands.popleft()

    def hear_command(self, payload: bytes, retained: bool) -> None:
        command = COMMANDS.get(payload.strip().strip(b"\"'").lower())
        if retained:
            self._command_log.warn("a retained command is ignored; send commands without retain")
        elif command is None:
            if payload:  # an empty one only clears a retained command
                self._command_log.warn(
                    "an unknown command is ignored; send pause, resume or recalibrate"
                )
        else:
            self.queue(command)

    def queue(self, command: Command) -> None:
        waiting = [*self._commands]
        if len(waiting) == self._commands.maxlen:
            self._command_log.warn("commands come too fast; the oldest are dropped")
        # Repeats are merged, so that no flood of them can push out the last pause or resume.
        if waiting[-1:] != [command]:
            self._commands.append(command)

    def hear_health(self, payload: bytes, retained: bool) -> None:
        if retained or len(payload) > MAX_WATCHED_PAYLOAD_BYTES:
            return
        try:
            run = _Health.model_validate_json(payload).run
        except ValidationError:
            return
        if run != self.run:
            self._twin_heard_at_s = time.monotonic()
            self._clash_log.warn("another device publishes under this name; rename one of them")
