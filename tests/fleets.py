"""Messages as a device sends them."""

import json

from mien.analysis.anxiety.policy import Event
from mien.common.clock import utc_now
from mien.mqtt.payloads import EventPayload, Summary


def alert(id, device="hall", reason="eyes wide"):
    """Its start and its end."""
    start = EventPayload.happening_now(Event(id, "start", 1, 0.9, reason, 5.0), device, True)
    return start, start.ended_by_restart()


def summary(events, device="hall"):
    ended = {event.id for event in events if event.event == "end"}
    return Summary(
        device=device,
        time=utc_now(),
        mode="running",
        people=1,
        status="calm",
        last_command=None,
        open_alerts=[event for event in events if event.id not in ended],
        events=events[-20:],
    )


def encoded(payload):
    return json.dumps(payload.as_dict()).encode()
