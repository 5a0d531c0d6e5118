"""The message from which Home Assistant makes a device and its entities."""

from mien import __version__
from mien.mqtt.payloads import topic

# A repeat always follows its first delivery at once, and an empty result is passed over.
_EVENT_UNLESS_REPEATED = (
    "{% set last = this.attributes if this else {} %}"
    "{% if (last.get('id'), last.get('event_type')) != (value_json.id, value_json.event) %}"
    "{{ dict(value_json, event_type=value_json.event) | to_json }}{% endif %}"
)
_DIAGNOSTIC = {"entity_category": "diagnostic"}
_MEASURED = {"state_class": "measurement"}


def discovery_topic(device: str) -> str:
    return f"homeassistant/device/{device}/mien/config"


def _components(device: str) -> dict[str, dict[str, object]]:
    def shown(platform: str, key: str, name: str, **more: object) -> dict[str, object]:
        # Jinja writes null as None, which Home Assistant takes for unknown.
        read = {"state_topic": topic(device, "home"), "value_template": f"{{{{value_json.{key}}}}}"}
        return {"platform": platform, "name": name, **read, **more}

    yes_no = {"payload_on": "True", "payload_off": "False"}
    commands = {"command_topic": topic(device, "cmd"), "qos": 1}
    return {
        "anxiety": shown("binary_sensor", "anxiety", "Anxiety", icon="mdi:head-alert", **yes_no),
        "presence": shown(
            "binary_sensor", "presence", "Presence", device_class="occupancy", **yes_no
        ),
        "score": shown(
            "sensor", "score", "Score", icon="mdi:gauge", unit_of_measurement="%", **_MEASURED
        ),
        "expression": shown("sensor", "expression", "Expression", icon="mdi:emoticon-outline"),
        "people": shown("sensor", "people", "People", icon="mdi:account-multiple", **_MEASURED),
        "alert": {
            "platform": "event",
            "name": "Alert",
            "state_topic": topic(device, "alerts"),
            "qos": 1,
            "event_types": ["start", "end"],
            "value_template": _EVENT_UNLESS_REPEATED,
        },
        "pause": shown("switch", "paused", "Pause", icon="mdi:pause", **commands)
        | {"payload_on": "pause", "payload_off": "resume"}
        | {"state_on": "True", "state_off": "False"},
        "recalibrate": {"platform": "button", "name": "Recalibrate", **commands}
        | {"payload_press": "recalibrate"},
        "fault": shown("sensor", "fault or 'none'", "Fault", icon="mdi:alert", **_DIAGNOSTIC),
        "frame_rate": shown(
            "sensor", "fps", "Frame rate", unit_of_measurement="fps", **_DIAGNOSTIC, **_MEASURED
        ),
        "temperature": shown("sensor", "temperature_c", "Temperature", **_DIAGNOSTIC, **_MEASURED)
        | {"device_class": "temperature", "unit_of_measurement": "°C"},
    }


def discovery(device: str) -> dict[str, object]:
    software = {"sw_version": __version__}
    return {
        "device": {"identifiers": [f"mien-{device}"], "name": f"mien {device}", **software},
        "origin": {"name": "mien", **software},
        "availability_topic": topic(device, "status"),
        "components": {
            key: component | {"unique_id": f"mien-{device}.{key}"}
            for key, component in _components(device).items()
        },
    }
