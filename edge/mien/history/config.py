"""The `[history]` section of the config file. docs/configuration.md describes each key."""

from typing import Annotated

from pydantic import AfterValidator

from mien.common.strict_toml import Section

MAX_KEEP_DAYS = 3660


def _days(days: int) -> int:
    if not 1 <= days <= MAX_KEEP_DAYS:
        raise ValueError(f"want 1 to {MAX_KEEP_DAYS}; to keep nothing, set enabled = false")
    return days


class HistoryConfig(Section):
    enabled: bool = True
    keep_days: Annotated[int, AfterValidator(_days)] = 30
