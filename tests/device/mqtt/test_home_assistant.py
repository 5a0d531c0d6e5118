"""The announcement. tests/home_assistant gives it to a real Home Assistant."""

import json

import jinja2
import pytest

from fleets import alert
from mien.mqtt.home_assistant import discovery

START, END = alert("a")


def fired(event, last=None):
    """What the event entity makes of a message, when the `last` one fired it."""
    jinja = jinja2.Environment()
    jinja.filters["to_json"] = json.dumps
    template = jinja.from_string(discovery("hall")["components"]["alert"]["value_template"])
    attributes = {"id": last.id, "event_type": last.event} if last else {}
    text = template.render(value_json=event.as_dict(), this={"attributes": attributes})
    return json.loads(text)["event_type"] if text else None


@pytest.mark.parametrize(
    ("event", "last", "event_type"),
    [
        (START, None, "start"),
        (END, START, "end"),
        (START.delayed_by(29), None, "start"),
        (START, START, None),
        (START.delayed_by(600), None, None),
        (START.delayed_by(600), END, None),
    ],
)
def test_the_event_entity_fires_only_for_news(event, last, event_type):
    assert fired(event, last) == event_type


def test_only_the_event_entity_ignores_a_restart():
    """Coming back from `unavailable` would show its last alert again, as a change of state."""
    announcement = discovery("hall")
    entities = announcement["components"]
    assert "availability_topic" not in announcement  # which every entity would inherit
    assert [key for key in entities if "availability_topic" not in entities[key]] == ["alert"]
