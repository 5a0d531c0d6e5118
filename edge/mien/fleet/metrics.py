"""The fleet as Prometheus metrics."""

from collections.abc import Callable, Iterator

from flask import Flask, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from mien.analysis.room import JUDGED
from mien.fleet.devices import Device
from mien.mqtt.payloads import Health, Summary

_HELP = {
    "online": "Whether the device is known to be connected",
    "paused": "Whether it is paused",
    "people": "People in view",
    "cannot_tell": "Whether somebody may be there whom it cannot judge",
    "alerting": "Whether an alert is open, muted or not",
    "open_alerts": "Alerts that were sent and have not ended",
    "fault": "Whether its health names a fault",
    "frames_per_second": "Frames analysed a second",
    "latency_seconds": "From a frame's arrival to its result",
    "temperature_celsius": "Of the board",
    "uptime_seconds": "Since mien started",
    "outbox_waiting": "Events that wait for the broker",
    "dropped_frames_total": "Frames skipped for newer ones",
    "outbox_dropped_total": "Events dropped from a full outbox",
    "alerts_total": "Alerts that started while watched",
    "malformed_messages_total": "Messages that could not be read",
}


_Values = dict[str, float | None]


def _values(device: Device) -> _Values:
    values: _Values = {
        "online": bool(device.online),
        "people": device.people,
        "alerts_total": device.counts["start"],
        "malformed_messages_total": device.counts["malformed"],
    }
    if device.online:
        values["cannot_tell"] = not (device.summary and _can_tell(device.summary))
    if device.online and device.summary:
        values["paused"] = device.summary.mode == "paused"
        values["alerting"] = device.is_alerting
        values["open_alerts"] = len(device.open_alerts)
    if device.online and device.health:
        values |= _health_values(device.health)
    return values


def _can_tell(summary: Summary) -> bool:
    is_empty_room = summary.people == 0 and summary.status is None
    return summary.mode == "running" and (is_empty_room or summary.status in JUDGED)


def _health_values(health: Health) -> _Values:
    return {
        "fault": bool(health.fault),
        "frames_per_second": health.fps,
        "latency_seconds": None if health.latency_ms is None else health.latency_ms / 1000,
        "temperature_celsius": health.temperature_c,
        "uptime_seconds": health.uptime_s,
        "outbox_waiting": health.outbox.waiting,
        "dropped_frames_total": health.dropped_frames,
        "outbox_dropped_total": health.outbox.dropped,
    }


class _FleetCollector(Collector):
    def __init__(self, devices: Callable[[], list[Device]], connected: Callable[[], bool]) -> None:
        self._devices = devices
        self._connected = connected

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("mien_broker_connected", "Of mien watch", self._connected())
        rows = {device.name: _values(device) for device in self._devices()}
        for name, words in _HELP.items():
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = kind(f"mien_{name}", words, labels=["device"])
            for device, values in rows.items():
                value = values.get(name)
                if value is not None:
                    family.add_metric([device], value)
            yield family


def metrics_app(devices: Callable[[], list[Device]], connected: Callable[[], bool]) -> Flask:
    app = Flask(__name__, static_folder=None)
    registry = CollectorRegistry()
    registry.register(_FleetCollector(devices, connected))

    @app.get("/")
    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)

    return app
