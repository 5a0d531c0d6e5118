"""The message from which Home Assistant makes a device and its entities."""

from mien import __version__
from mien.mqtt.payloads import LATE_S
from mien.mqtt.topics import topic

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
_MEASURED: _Entity = {"state_class": "measurement"}


def discovery(device: str) -> dict[str, object]:
    availability = {"availability_topic": topic(device, "status")}
    entities = _readings(device) | _controls(device) | _diagnostics(device)
    entities = {key: entity | availability for key, entity in entities.items()}
    # This one has no availability: on its return it would take its last event as its state again,
    # and every automation that waits for a change would act on that old alert.
    entities["alert"] = _alert_event(device)
    software = {"sw_version": __version__}
    return {
        "device": {"identifiers": [f"mien-{device}"], "name": f"mien {device}", **software},
        "origin": {"name": "mien", **software},
        "components": {
            key: entity | {"unique_id": f"mien-{device}.{key}"} for key, entity in entities.items()
        },
    }


def _shows(device: str, platform: str, name: str, value: str, **more: object) -> _Entity:
    """An entity that shows `value` of the `home` payload."""
    return {
        "platform": platform,
        "name": name,
        "state_topic": topic(device, "home"),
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


def _controls(device: str) -> dict[str, _Entity]:
    commands: _Entity = {"command_topic": topic(device, "cmd"), "qos": 1}
    pause = _shows(device, "switch", "Pause", "paused", icon="mdi:pause")
    pause |= {"payload_on": "pause", "payload_off": "resume"}
    pause |= {"state_on": "True", "state_off": "False"}
    recalibrate = {"platform": "button", "name": "Recalibrate", "payload_press": "recalibrate"}
    return {"pause": pause | commands, "recalibrate": recalibrate | commands}


def _diagnostics(device: str) -> dict[str, _Entity]:
    fault = _shows(device, "sensor", "Fault", "fault or 'none'", icon="mdi:alert")
    frame_rate = _shows(device, "sensor", "Frame rate", "fps", unit_of_measurement="fps")
    temperature = _shows(device, "sensor", "Temperature", "temperature_c")
    temperature |= {"device_class": "temperature", "unit_of_measurement": "°C"}
    return {
        "fault": fault | _DIAGNOSTIC,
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
