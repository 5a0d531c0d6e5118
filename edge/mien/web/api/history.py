"""What happened in a period, whose bounds the browser sets in its own time zone."""

from collections.abc import Sequence
from dataclasses import asdict

from flask import Blueprint, Response, abort, jsonify, request

from mien.common.clock import DAY_S, LAST_TIME_S, MINUTE_S
from mien.history.records import Activity, Alert, combined
from mien.web.api.camera import asked_camera
from mien.web.api.corrections import with_verdicts
from mien.web.hints import REMEDIES

# A week, with room for a change of the clocks.
LONGEST_PERIOD_S = 8 * DAY_S

routes = Blueprint("history", __name__)


@routes.get("/history")
def period() -> Response:
    device = asked_camera().device
    if device.history is None:
        abort(404, "The history is turned off. To keep one, set history.enabled = true.")
    start_s = _seconds("start_s", 0, LAST_TIME_S)
    end_s = _seconds("end_s", start_s, start_s + LONGEST_PERIOD_S)
    activity = device.history.activity(start_s, end_s, _seconds("step_s", MINUTE_S, DAY_S))
    events = device.history.alerts(start_s, end_s)
    alerts = [_row(event) for event in events if not event.rule]
    return jsonify(
        keep_days=device.history.keep_days,
        is_file=device.is_file,
        activity=[asdict(step) for step in activity],
        total=asdict(combined(activity, start_s)) if activity else None,
        advice=_advice(activity),
        alerts=with_verdicts(alerts, device.corrections),
        rule_events=[_row(event) for event in events if event.rule],
    )


def _seconds(key: str, least: int, most: int) -> int:
    value = request.args.get(key, type=int)
    if value is None or not least <= value <= most:
        abort(400, f"{key}: want a whole number from {least} to {most}")
    return value


def _row(alert: Alert) -> dict[str, object]:
    """In the form of the live alerts, whose `start_s` counts from the start of the run."""
    row = vars(alert).copy()
    row["time_s"] = row.pop("start_s")
    return row


def _advice(activity: Sequence[Activity]) -> str | None:
    """A dark night must not hide what spoils the day, so the times with somebody there decide."""
    attended = [step for step in activity if step.present_s]
    total = combined(attended or activity, start_s=0)
    if total.cause is None or total.is_well_judged:
        return None
    return REMEDIES.get(total.cause)
