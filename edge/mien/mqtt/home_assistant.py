"""The message from which Home Assistant makes a device and its entities."""

from collections.abc import Collection, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from mien import __version__
from mien.analysis.room import Doubt
from mien.common.commands import COMMAND_NAMES, CommandName
from mien.common.control import Sensitivity
from mien.mqtt.home import RoomStatus
from mien.mqtt.payloads import LATE_S
from mien.mqtt.topics import Topic, topic

Announcement = dict[str, Any]
_Entity = dict[str, object]

# Home Assistant stamps an event with the time of its arrival, so a late one would pass for news.
# A repeat that is not late follows its first delivery at once. An empty result fires nothing.
_EVENT_IF_NEWS = (
    "{% set last = this.attributes if this else {} %}"
    "{% set is_repeat = (last.get('id'), last.get('event_type'))"
    " == (value_json.id, value_json.event) %}"
    f"{{% if value_json.delay_s < {LATE_S} and not is_repeat %}}"
    "{{ dict(value_json, event_type=value_json.event) | to_json }}"
    "{% endif %}"
)
# As Jinja writes them. It writes null as None, which Home Assistant takes for unknown.
_TRUE_OR_FALSE: _Entity = {"payload_on": "True", "payload_off": "False"}
_DIAGNOSTIC: _Entity = {"entity_category": "diagnostic"}
_SETTING: _Entity = {"entity_category": "config"}
_MEASURED: _Entity = {"state_class": "measurement"}
_LONGEST_STATE = 255
# A snooze of another length shows as the next longer one, or else as the longest.
_SNOOZE_AS_OPTION = (
    "{% set minutes = value_json.snooze_min %}"
    "{% if not minutes %}off{% elif minutes <= 15 %}15 min{% elif minutes <= 60 %}1 hour"
    "{% elif minutes <= 240 %}4 hours{% else %}24 hours{% endif %}"
)
_SNOOZE_OPTIONS = ["off", "15 min", "1 hour", "4 hours", "24 hours"]


class _EarlierEntity(BaseModel):
    platform: str


class _EarlierAnnouncement(BaseModel):
    components: dict[str, _EarlierEntity]


def discovery(
    device: str, rules: Sequence[str] = (), allowed: Collection[CommandName] = COMMAND_NAMES
) -> Announcement:
    """It has an entity for each of the `rules`, and none that sends a command not `allowed`."""
    availability = {"availability_topic": topic(device, "status")}
    entities = _readings(device) | _certainty(device) | _diagnostics(device)
    entities |= {f"rule_{name}": _rule(device, name) for name in rules}
    entities |= _controls(device, allowed)
    entities = {key: entity | availability for key, entity in entities.items()}
    # This one has no availability: on its return it would take its last event as its state again,
    # and every automation that waits for a change would act on that old alert.
    entities["alert"] = _alert_event(device)
    software = {"sw_version": __version__}
    return {
        "device": {
            "identifiers": [f"mien-{device}"],
            "name": f"mien {device}",
            "manufacturer": "mien",
            **software,
        },
        "origin": {"name": "mien", **software},
        "components": {
            key: entity | {"unique_id": f"mien-{device}.{key}"} for key, entity in entities.items()
        },
    }


def withdrawal(earlier: bytes, announcement: Announcement) -> Announcement | None:
    """What removes the entities that only the `earlier` announcement has, if there are any.

    Home Assistant keeps an entity that is merely left out. It drops one that is its platform alone.
    """
    try:
        entities = _EarlierAnnouncement.model_validate_json(earlier).components
    except ValidationError:
        return None
    kept = announcement["components"]
    dropped = {key: entity.model_dump() for key, entity in entities.items() if key not in kept}
    return announcement | {"components": kept | dropped} if dropped else None


def _shows(
    device: str, platform: str, name: str, value: str, source: Topic = "home", **more: object
) -> _Entity:
    """An entity that shows `value` of the payload on the topic `source`."""
    return {
        "platform": platform,
        "name": name,
        "state_topic": topic(device, source),
        "value_template": "{{value_json." + value + "}}",
        **more,
    }


def _readings(device: str) -> dict[str, _Entity]:
    anxiety = _shows(device, "binary_sensor", "Anxiety", "anxiety", icon="mdi:head-alert")
    presence = _shows(device, "binary_sensor", "Presence", "presence", device_class="occupancy")
    score = _shows(device, "sensor", "Score", "score", icon="mdi:gauge", unit_of_measurement="%")
    expression = _shows(device, "sensor", "Expression", "expression", icon="mdi:emoticon-outline")
    people = _shows(device, "sensor", "People", "people", icon="mdi:account-multiple")
    return {
        "anxiety": anxiety | _TRUE_OR_FALSE,
        "presence": presence | _TRUE_OR_FALSE,
        "score": score | _MEASURED,
        "expression": expression,
        "people": people | _MEASURED,
    }


def _one_of(options: Sequence[str]) -> _Entity:
    return {"device_class": "enum", "options": list(options)}


def _certainty(device: str) -> dict[str, _Entity]:
    status = _shows(device, "sensor", "Status", "status", icon="mdi:eye-check")
    status |= {
        "json_attributes_topic": topic(device, "home"),
        "json_attributes_template": "{{ {'cause': value_json.cause} | to_json }}",
    }
    cause = _shows(device, "sensor", "Cause", "cause or 'none'", icon="mdi:eye-off")
    judged = _shows(device, "sensor", "Judged today", "judged_today", unit_of_measurement="%")
    return {
        "status": status | _one_of(get_args(RoomStatus)),
        "cause": cause | _one_of(["none", *get_args(Doubt)]),
        "judged_today": judged | {"icon": "mdi:eye-circle"} | _MEASURED,
    }


def _rule(device: str, name: str) -> _Entity:
    title = f"Rule {name.replace('_', ' ')}"
    return _shows(device, "binary_sensor", title, f"rules['{name}']") | _TRUE_OR_FALSE


def _controls(device: str, allowed: Collection[CommandName]) -> dict[str, _Entity]:
    by_command: dict[CommandName, dict[str, _Entity]] = {
        "pause": {"pause": _pause(device)},
        "recalibrate": {"recalibrate": _button("Recalibrate", "recalibrate", "mdi:restart")},
        "sensitivity": {"sensitivity": _sensitivity(device)},
        "snooze": {"snooze": _snooze(device)},
        "quiet": {"quiet_hours": _quiet_hours(device)},
        "wrong": {"that_was_wrong": _button("That was wrong", "wrong", "mdi:thumb-down")},
        "right": {"that_was_right": _button("That was right", "right", "mdi:thumb-up")},
        "erase": {"erase_history": _button("Erase history", "erase", "mdi:delete") | _SETTING},
    }
    sending: _Entity = {"command_topic": topic(device, "cmd"), "qos": 1}
    return {
        key: entity | sending
        for command, entities in by_command.items()
        for key, entity in entities.items()
        if command in allowed
    }


def _button(name: str, command: CommandName, icon: str) -> _Entity:
    return {"platform": "button", "name": name, "payload_press": command, "icon": icon}


def _pause(device: str) -> _Entity:
    pause = _shows(device, "switch", "Pause", "paused", icon="mdi:pause")
    pause |= {"payload_on": "pause", "payload_off": "resume"}
    return pause | {"state_on": "True", "state_off": "False"}


def _sensitivity(device: str) -> _Entity:
    select = _shows(device, "select", "Sensitivity", "sensitivity", "controls", icon="mdi:tune")
    select |= {"options": list(get_args(Sensitivity)), "command_template": "sensitivity {{value}}"}
    return select | _SETTING


def _snooze(device: str) -> _Entity:
    select = _shows(device, "select", "Snooze", "snooze_min", "controls", icon="mdi:bell-sleep")
    select |= {"options": _SNOOZE_OPTIONS, "value_template": _SNOOZE_AS_OPTION}
    return select | {"command_template": "snooze {{value}}"}


def _quiet_hours(device: str) -> _Entity:
    text = _shows(device, "text", "Quiet hours", "quiet_hours or 'off'", "controls")
    text |= {"icon": "mdi:sleep", "command_template": "quiet {{value or 'off'}}"}
    return text | _SETTING


def _diagnostics(device: str) -> dict[str, _Entity]:
    fault = _shows(device, "sensor", "Fault", "fault or 'none'", icon="mdi:alert")
    frame_rate = _shows(device, "sensor", "Frame rate", "fps", unit_of_measurement="fps")
    temperature = _shows(device, "sensor", "Temperature", "temperature_c")
    temperature |= {"device_class": "temperature", "unit_of_measurement": "°C"}
    reply = _shows(device, "sensor", "Last reply", f"message[:{_LONGEST_STATE}]", "reply")
    until = _shows(device, "sensor", "Snoozed until", "snoozed_until", "controls")
    return {
        "fault": fault | _DIAGNOSTIC,
        "last_reply": reply | {"icon": "mdi:message-reply-text"} | _DIAGNOSTIC,
        "snoozed_until": until | {"device_class": "timestamp"} | _DIAGNOSTIC,
        "frame_rate": frame_rate | _DIAGNOSTIC | _MEASURED,
        "temperature": temperature | _DIAGNOSTIC | _MEASURED,
    }


def _alert_event(device: str) -> _Entity:
    return {
        "platform": "event",
        "name": "Alert",
        "state_topic": topic(device, "alerts"),
        "qos": 1,
        "event_types": ["start", "end"],
        "value_template": _EVENT_IF_NEWS,
    }
