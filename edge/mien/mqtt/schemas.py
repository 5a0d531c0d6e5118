"""The JSON Schema of each payload."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from mien.analysis.records.result_json import FileLine, StateLine
from mien.mqtt.payloads import (
    ControlsPayload,
    EventPayload,
    Health,
    Home,
    Reply,
    RulePayload,
    Summary,
)

_PAYLOADS = {
    "alerts": EventPayload,
    "rules": RulePayload,
    "summary": Summary,
    "health": Health,
    "home": Home,
    "controls": ControlsPayload,
    "reply": Reply,
    "state": StateLine,
    "analyze": FileLine,
}


class _WithoutTitles(GenerateJsonSchema):
    """A field's title would only repeat its name."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schemas() -> dict[str, dict[str, Any]]:
    return {name: _schema(payload) for name, payload in _PAYLOADS.items()}


def _schema(payload: object) -> dict[str, Any]:
    adapter: TypeAdapter[object] = TypeAdapter(payload)
    schema = adapter.json_schema(schema_generator=_WithoutTitles)
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema}
