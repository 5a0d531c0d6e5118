"""The alerts that were marked wrong or right. Marking and undoing are commands."""

from typing import Any

from flask import Blueprint, Response, jsonify

from mien.learning.corrections import Corrections
from mien.web.api.camera import asked_camera

routes = Blueprint("corrections", __name__)


@routes.get("/corrections")
def list_corrections() -> Response:
    listed = asked_camera().device.corrections.listed()
    return jsonify([{"id": row.alert_id, **row._asdict()} for row in listed])


def with_verdicts(alerts: list[dict[str, Any]], corrections: Corrections) -> list[dict[str, Any]]:
    """Says of each alert how it is marked, and whether it still can be."""
    verdicts = {correction.alert_id: correction.verdict for correction in corrections.listed()}
    markable = corrections.markable()
    return [
        alert | {"verdict": verdicts.get(alert["id"]), "can_mark": alert["id"] in markable}
        for alert in alerts
    ]
