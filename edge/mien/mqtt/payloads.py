"""The JSON that goes to a device's topics. docs/mqtt.md describes each field."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_serializer
from typing_extensions import Self

from mien.analysis.records.events import Cause, Event
from mien.analysis.records.result_json import SCHEMA, Status
from mien.analysis.records.rule_events import RuleCause, RuleEvent
from mien.analysis.room import Doubt
from mien.common.clock import clock_synced, epoch_s, seconds_since, utc_now
from mien.common.commands import CommandName
from mien.common.control import Mode, Muted, Sensitivity, ShedCause
from mien.mqtt.home import RoomStatus

# An event that has waited this long is history, and no longer news.
LATE_S = 30
# An alert's id, and "start" or "end". Two deliveries with one key are the same event.
EventKey = tuple[str, str]
# The commands that `summary` confirms. Subscribers to payload schema 1 accept no others there.
SummaryCommand = Literal["pause", "resume", "recalibrate"]


def _a_real_time(stamp: str) -> str:
    epoch_s(stamp)
    return stamp


Stamp = Annotated[
    str, Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$"), AfterValidator(_a_real_time)
]
Count = Annotated[int, Field(ge=0, lt=2**53)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class _Payload(_Part):
    schema_version: int = Field(default=SCHEMA, alias="schema")
    device: str
    time: Stamp

    def as_dict(self) -> dict[str, object]:
        return self.model_dump(by_alias=True)


# A damaged outbox is searched for these by pattern, so their JSON must begin with `schema` and
# hold no nested object.
class PairedEvent(_Payload):
    """A start, or its end. Only an end has `duration_s` and `cause`."""

    id: str = Field(max_length=64)
    event: Literal["start", "end"]
    track: Count
    clock_synced: bool
    delay_s: float = 0.0
    t: float
    live: bool
    duration_s: float | None = None
    cause: RuleCause | None = None

    @property
    def key(self) -> EventKey:
        return self.id, self.event

    @property
    def is_late(self) -> bool:
        return self.delay_s >= LATE_S

    @classmethod
    def _stamped(cls, event: Event | RuleEvent, **more: Any) -> Self:
        return cls(
            id=event.id,
            event=event.event,
            track=event.track,
            time=utc_now(),
            clock_synced=clock_synced(),
            t=round(event.t, 3),
            duration_s=None if event.duration_s is None else round(event.duration_s, 3),
            cause=event.cause,
            **more,
        )

    def ended_by_restart(self) -> Self:
        """The end of a start that an earlier run left open. It counts as open until now."""
        duration_s = seconds_since(self.time)
        return self.model_copy(
            update={
                "event": "end",
                "cause": "restarted",
                "duration_s": round(duration_s, 3),
                "time": utc_now(),
                "clock_synced": clock_synced(),
                "t": round(self.t + duration_s, 3),
            }
        )

    def delayed_by(self, delay_s: float) -> Self:
        return self.model_copy(update={"delay_s": round(delay_s, 3)})

    @model_serializer(mode="wrap")
    def _leave_an_ends_keys_out_of_a_start(self, serialize: Any) -> dict[str, object]:
        fields: dict[str, object] = serialize(self)
        if self.event == "start":
            del fields["duration_s"], fields["cause"]
        return fields


class EventPayload(PairedEvent):
    """An alert's start or end. Only an end has `duration_s` and `cause`."""

    score: float
    reason: str
    cause: Cause | None = None

    @classmethod
    def happening_now(cls, event: Event, device: str, *, live: bool) -> Self:
        score = round(event.score, 3)
        return cls._stamped(event, device=device, live=live, score=score, reason=event.reason)


class RulePayload(PairedEvent):
    """A rule has begun to hold, or holds no longer. Only an end has `duration_s` and `cause`."""

    rule: str

    @classmethod
    def happening_now(cls, event: RuleEvent, device: str, *, live: bool) -> Self:
        return cls._stamped(event, device=device, live=live, rule=event.rule)


class Obeyed(_Part):
    command: SummaryCommand
    time: Stamp


class Reply(_Payload):
    """The answer to a command. `command` is null if it was not understood."""

    command: CommandName | None
    ok: bool
    message: str


class ControlsPayload(_Payload):
    """The settings that commands change, as they are now."""

    sensitivity: Sensitivity
    ignore: list[list[float]]
    quiet_hours: str | None
    snoozed_until: Stamp | None
    snooze_min: float | None
    muted: Muted | None


class Summary(_Payload):
    """What a late subscriber needs."""

    mode: Mode
    people: Count
    status: Status | None
    last_command: Obeyed | None
    open_alerts: list[EventPayload]
    events: list[EventPayload]


class Backlog(_Part):
    waiting: Count
    dropped: Count
    was_damaged: bool


class Health(_Payload):
    """How the device is doing."""

    run: str
    clock_synced: bool
    uptime_s: float
    fps: float | None
    latency_ms: float | None
    dropped_frames: Count
    camera_fault: str | None
    disk_fault: str | None
    # Only a device with mien 0.1 sheds "expression", and `mien watch` must still read it.
    shed: Literal["nothing", "expression", "frames"]
    shed_cause: ShedCause | None
    name_clash: bool
    clock_jump_s: float | None
    temperature_c: float | None
    outbox: Backlog
    versions: dict[str, str]
    backends: dict[str, str] = {}  # which a device with an older mien does not send
    bundle_sha256: str

    @property
    def fault(self) -> str | None:
        """The worst, in words."""
        if self.camera_fault:
            return f"the camera {self.camera_fault}"
        if self.disk_fault:
            return self.disk_fault
        if self.name_clash:
            return "another device has this name"
        if self.shed_cause:
            return f"the board is too {self.shed_cause}"
        return None


class Home(_Payload):
    """The room, at a pace that suits a home's recorder. Null is "cannot tell".

    `score` and `judged_today` are in percent. `rules` says of each whether it holds.
    """

    anxiety: bool | None
    status: RoomStatus
    cause: Doubt | None
    presence: bool | None
    people: int | None
    score: int | None
    expression: str | None
    judged_today: int | None
    rules: dict[str, bool | None]
    paused: bool
    fault: str | None
    fps: int | None
    temperature_c: int | None
