"""The fleet on a terminal: a line of news, and a table with the most urgent devices on top."""

import time
from collections.abc import Sequence
from enum import IntEnum

from rich.console import Group
from rich.table import Table
from rich.text import Text

from mien.common.text import printable
from mien.fleet.devices import UNHEARD, Device, News
from mien.mqtt.payloads import EventPayload

NEWS_LINES = 6
_MENTION_DELAY_FROM_S = 5.0
# The title, the header, the count of hidden devices, and one to spare.
_FRAME_LINES = 4
_COLUMN_WIDTHS = {"device": 24, "state": 11, "people": 6, "fps": 5, "°C": 4}
_LONGEST_CELL = 300


class _Urgency(IntEnum):
    """In the order of the table's rows."""

    ALERTING = 0
    FAULTY = 1
    OFFLINE = 2
    WELL = 3


_ROW_STYLES = {_Urgency.ALERTING: "bold red", _Urgency.FAULTY: "yellow", _Urgency.OFFLINE: "dim"}


def _describe(event: EventPayload) -> str:
    late = f", sent {event.delay_s:.0f} s late" if event.delay_s >= _MENTION_DELAY_FROM_S else ""
    head = f"alert {event.event} at {event.time}{late}: track {event.track}"
    if event.event == "start":
        return f"{head}, score {event.score:.2f}, {event.reason}"
    return f"{head}, {event.cause} after {event.duration_s or 0:.1f} s"


def news_line(news: News) -> str:
    words = news.what if isinstance(news.what, str) else _describe(news.what)
    return printable(f"{time.strftime('%H:%M:%S')}  {news.device}  {words}")


def screen(devices: Sequence[Device], news: Sequence[str], fault: str | None, height: int) -> Group:
    """`fault` is the broker's, and `height` the terminal's."""
    ordered = sorted(devices, key=lambda device: (_urgency(device), device.name))
    shown = ordered[: max(1, height - NEWS_LINES - _FRAME_LINES)]
    hidden = len(ordered) - len(shown)
    return Group(
        _line(f"the broker {fault}", "bold yellow") if fault else _line(_title(devices), "bold"),
        _table(shown),
        _line(f"and {hidden} more" if hidden else ""),
        *map(_line, news),
    )


def _title(devices: Sequence[Device]) -> str:
    online = [device for device in devices if device.online]
    alerting = sum(device.is_alerting for device in online)
    faulty = sum(bool(device.fault) for device in online)
    return f"{len(online)} of {len(devices)} online, {alerting} alerting, {faulty} with a fault"


def _table(devices: Sequence[Device]) -> Table:
    table = Table(box=None, expand=True, pad_edge=False)
    for name, width in _COLUMN_WIDTHS.items():
        table.add_column(name, max_width=width, no_wrap=True)
    table.add_column("open alerts and faults", ratio=1, no_wrap=True)
    for device in devices:
        cells = [device.name, _state(device), *_figures(device), _notes(device)]
        table.add_row(*map(_line, cells), style=_ROW_STYLES.get(_urgency(device)))
    return table


def _urgency(device: Device) -> _Urgency:
    if not device.online:
        return _Urgency.OFFLINE
    if device.is_alerting:
        return _Urgency.ALERTING
    return _Urgency.FAULTY if device.fault else _Urgency.WELL


def _state(device: Device) -> str:
    summary = device.summary
    if device.online is None:
        return UNHEARD
    if not device.online:
        return "offline"
    if summary is None:
        return "online"
    if summary.mode != "running":
        return summary.mode.replace("_", " ")
    if summary.status:
        return summary.status
    return "unknown" if summary.people else "nobody"


def _figures(device: Device) -> list[str]:
    """People, frames a second and temperature. Those of an offline device are stale."""
    fps = temperature_c = None
    if device.online and device.health:
        fps = device.health.fps
        temperature_c = device.health.temperature_c
    figures = (device.people, fps, temperature_c)
    return ["" if figure is None else f"{figure:.0f}" for figure in figures]


def _notes(device: Device) -> str:
    notes = [f"since {_time_of_day(alert)} UTC: {alert.reason}" for alert in device.open_alerts]
    if device.is_alerting and not notes:
        notes.append("muted")
    if device.fault:
        notes.append(device.fault)
    return "; ".join(notes)


def _time_of_day(event: EventPayload) -> str:
    return event.time.partition("T")[2].partition(".")[0]


def _line(text: str, style: str = "") -> Text:
    """As Text, so that brackets are not taken for markup."""
    return Text(printable(text[:_LONGEST_CELL]), style, no_wrap=True, overflow="ellipsis")
