"""The fleet on a terminal: a line of news, and a table with the most urgent devices on top."""

import time
from collections.abc import Sequence

from rich.console import Group
from rich.table import Table
from rich.text import Text

from mien.common.text import printable
from mien.fleet.devices import Device, News
from mien.mqtt.payloads import EventPayload

LATE_S = 5.0
NEWS_LINES = 6
_FRAME_LINES = 4
_COLUMNS = {"device": 24, "state": 11, "people": 6, "fps": 5, "°C": 4}
_LONGEST_CELL = 300


def _describe(event: EventPayload) -> str:
    late = f", sent {event.delay_s:.0f} s late" if event.delay_s >= LATE_S else ""
    head = f"alert {event.event} at {event.time}{late}: track {event.track}"
    if event.event == "start":
        return f"{head}, score {event.score:.2f}, {event.reason}"
    return f"{head}, {event.cause} after {event.duration_s or 0:.1f} s"


def news_line(news: News) -> str:
    words = news.what if isinstance(news.what, str) else _describe(news.what)
    return printable(f"{time.strftime('%H:%M:%S')}  {news.device}  {words}")


def _urgency(device: Device) -> tuple[int, str]:
    """A rank, and the row's style."""
    if device.online and device.open_alerts:
        return 0, "bold red"
    if device.online and device.fault:
        return 1, "yellow"
    return (3, "") if device.online else (2, "dim")


def _state(device: Device) -> str:
    if not (device.online and device.summary):
        return {True: "online", False: "offline", None: "unheard"}[device.online]
    mode = device.summary.mode
    return (device.summary.status or "nobody") if mode == "running" else mode.replace("_", " ")


def _cells(device: Device) -> list[str]:
    summary, health = (device.summary, device.health) if device.online else (None, None)
    numbers = [summary and summary.people, health and health.fps, health and health.temperature_c]
    notes = [f"since {alert.time[11:19]} UTC: {alert.reason}" for alert in device.open_alerts]
    return [
        device.name,
        _state(device),
        *("" if number is None else f"{number:.0f}" for number in numbers),
        "; ".join([*notes, *filter(None, [device.fault])]),
    ]


def _line(text: str, style: str = "") -> Text:
    """As Text, so that brackets are not taken for markup."""
    return Text(printable(text[:_LONGEST_CELL]), style, no_wrap=True, overflow="ellipsis")


def screen(devices: Sequence[Device], news: Sequence[str], fault: str | None, height: int) -> Group:
    online = [device for device in devices if device.online]
    title = (
        f"{len(online)} of {len(devices)} online,"
        f" {sum(bool(device.open_alerts) for device in online)} alerting,"
        f" {sum(bool(device.fault) for device in online)} with a fault"
    )
    table = Table(box=None, expand=True, pad_edge=False)
    for name, width in _COLUMNS.items():
        table.add_column(name, max_width=width, no_wrap=True)
    table.add_column("open alerts and faults", ratio=1, no_wrap=True)
    ordered = sorted(devices, key=lambda device: (_urgency(device), device.name))
    shown = ordered[: max(1, height - NEWS_LINES - _FRAME_LINES)]
    for device in shown:
        table.add_row(*map(_line, _cells(device)), style=_urgency(device)[1])
    hidden = len(ordered) - len(shown)
    return Group(
        _line(f"the broker {fault}", "bold yellow") if fault else _line(title, "bold"),
        table,
        _line(f"and {hidden} more" if hidden else ""),
        *map(_line, news),
    )
