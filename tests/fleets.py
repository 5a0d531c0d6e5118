"""Messages as a device sends them."""

import json

from mien.analysis.records.events import Event
from mien.common.clock import utc_now
from mien.mqtt.payloads import EventPayload, Summary


def alert(id, device="hall", reason="eyes wide"):
    """Its start and its end."""
    event = Event(id, "start", track=1, score=0.9, reason=reason, t=5.0)
    start = EventPayload.happening_now(event, device, live=True)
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
