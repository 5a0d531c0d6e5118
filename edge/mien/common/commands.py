"""What a running device can be told, in the one form that MQTT and the live page share."""

import math
import threading
import time
from concurrent import futures
from typing import Literal, NamedTuple, get_args

from mien.common.errors import MienError
from mien.common.limits import MAX_COMMANDS_PER_S, MAX_REQUEST_BYTES, MAX_WAITING_COMMANDS

CommandName = Literal[
    "pause",
    "resume",
    "recalibrate",
    "sensitivity",
    "snooze",
    "quiet",
    "ignore",
    "wrong",
    "right",
    "undo",
    "erase",
]
COMMAND_NAMES: tuple[CommandName, ...] = get_args(CommandName)
ANSWER_WITHIN_S = 4.0
_TAKE_NO_ARGUMENT = ("pause", "resume", "recalibrate", "erase")
_ABOUT_AN_ALERT = ("wrong", "right", "undo")
# Words that confirm a command, or the MienError with which it was refused.
Answer = futures.Future[str]


class Command(NamedTuple):
    """The `argument` is as it was typed. Whoever obeys the command checks it."""

    name: CommandName
    argument: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.argument}".strip()

    def overrides(self, earlier: "Command") -> bool:
        """Whether obeying `earlier` would make no difference, once this is obeyed."""
        if self.name in _ABOUT_AN_ALERT:
            return self == earlier
        return self.name == earlier.name or {self.name, earlier.name} == {"pause", "resume"}


def parse_command(text: str) -> Command:
    """Never repeats the text, which anybody on the broker may have written."""
    if len(text) > MAX_REQUEST_BYTES:
        raise MienError(f"a command is at most {MAX_REQUEST_BYTES >> 10} KB long")
    word, *arguments = text.strip().strip("\"'").split() or [""]
    name = next((name for name in COMMAND_NAMES if name == word.lower()), None)
    if name is None:
        raise MienError(f"unknown command; send one of {', '.join(COMMAND_NAMES)}")
    if arguments and name in _TAKE_NO_ARGUMENT:
        raise MienError(f"{name}: send this word alone")
    return Command(name, " ".join(arguments))


class Request(NamedTuple):
    command: Command
    answer: Answer


class CommandQueue:
    """Commands on their way to the loop, from any thread."""

    def __init__(self) -> None:
        self._waiting: list[Request] = []
        self._lock = threading.Lock()
        self._taken_at_s = -math.inf

    def put(self, command: Command) -> Answer:
        """No flood can keep a pause or a setting out: each takes the place of its forerunner."""
        answer = Answer()
        with self._lock:
            overridden = [old for old in self._waiting if command.overrides(old.command)]
            self._waiting = [old for old in self._waiting if old not in overridden]
            is_full = len(self._waiting) >= MAX_WAITING_COMMANDS
            is_refused = is_full and command.name in _ABOUT_AN_ALERT
            if not is_refused:
                self._waiting.append(Request(command, answer))
        for old in overridden:
            old.answer.set_exception(MienError(f"{old.command.name}: a newer command overrode it"))
        if is_refused:
            answer.set_exception(MienError("commands come too fast; send this one again"))
        return answer

    def ask(self, command: Command) -> str:
        """Waits until the command is obeyed. Raises MienError if it is refused."""
        try:
            return self.put(command).result(ANSWER_WITHIN_S)
        except futures.TimeoutError:
            raise MienError(f"{command.name}: the device is busy, and will obey later") from None

    def take(self) -> Request | None:
        """Gives few a second, since each may write to the card and reopen the camera."""
        now_s = time.monotonic()
        with self._lock:
            if not self._waiting or now_s - self._taken_at_s < 1 / MAX_COMMANDS_PER_S:
                return None
            self._taken_at_s = now_s
            return self._waiting.pop(0)
