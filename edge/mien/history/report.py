"""The history as text for a terminal, and as CSV. docs/history.md describes the columns."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import tzinfo

from mien.common.clock import MINUTE_S, local_time
from mien.common.text import counted, printable
from mien.history.days import Day
from mien.history.records import Activity, Alert, combined

MINUTE_COLUMNS = (
    "time",
    "watched_s",
    "present_s",
    "judged_s",
    "judged_share",
    "score",
    "expression",
    "cause",
)
ALERT_COLUMNS = (
    "time",
    "id",
    "rule",
    "track",
    "duration_s",
    "cause",
    "score",
    "reason",
    "signs",
    "muted",
    "verdict",
)
_Row = tuple[object, ...]


def minute_rows(days: Iterable[Day], zone: tzinfo | None) -> Iterator[_Row]:
    yield MINUTE_COLUMNS
    for day in days:
        for minute in day.minutes:
            share = minute.judged_share
            yield (
                _iso_time(minute.start_s, zone),
                minute.watched_s,
                minute.present_s,
                minute.judged_s,
                None if share is None else round(share, 2),
                minute.score,
                minute.expression,
                minute.cause,
            )


def alert_rows(
    days: Iterable[Day], zone: tzinfo | None, verdicts: Mapping[str, str]
) -> Iterator[_Row]:
    yield ALERT_COLUMNS
    for day in days:
        for alert in day.alerts:
            yield (
                _iso_time(alert.start_s, zone),
                alert.id,
                alert.rule,
                alert.track,
                None if alert.duration_s is None else round(alert.duration_s, 1),
                alert.cause,
                None if alert.score is None else round(alert.score, 2),
                alert.reason,
                "; ".join(f"{words}={share:.2f}" for words, share in alert.signs.items()),
                int(alert.muted),
                verdicts.get(alert.id),
            )


def lines(days: Iterable[Day], zone: tzinfo | None, verdicts: Mapping[str, str]) -> Iterator[str]:
    """A line for each day, and below it one for each alert."""
    for day in days:
        yield printable(f"{day.date:%a %Y-%m-%d}  {_day_in_words(day)}")
        for alert in day.alerts:
            words = _alert_in_words(alert, verdicts.get(alert.id))
            yield printable(f"  {local_time(alert.start_s, zone):%H:%M:%S}  {words}")


def _day_in_words(day: Day) -> str:
    alerts = counted(sum(alert.rule is None for alert in day.alerts), "alert")
    if not day.minutes:  # as after a power cut
        return f"no minute on record, {alerts}"
    whole = combined(day.minutes, start_s=0)
    parts = [f"watched {_length(whole.watched_s)}", _presence_in_words(whole)]
    if whole.cause and not whole.is_well_judged:
        parts.append(f"{whole.cause} for {_length(whole.cause_s)}")
    return ", ".join([*parts, alerts])


def _presence_in_words(activity: Activity) -> str:
    if activity.judged_share is None:
        return "nobody seen"
    return f"present {_length(activity.present_s)}, {activity.judged_share:.0%} of it judged"


def _alert_in_words(alert: Alert, verdict: str | None) -> str:
    if alert.rule:
        words = f"rule {alert.rule}, {_end_in_words(alert)}"
    else:
        words = f"alert {alert.id}, {_end_in_words(alert)}, score {alert.score:.2f}: {alert.reason}"
    if alert.muted:
        words += " (muted)"
    if verdict:
        words += f" (marked {verdict})"
    return words


def _end_in_words(alert: Alert) -> str:
    if alert.cause is None:
        return "no end yet"
    if alert.duration_s is None:
        return alert.cause
    return f"{alert.cause} after {_length(alert.duration_s)}"


def _length(length_s: float) -> str:
    if round(length_s) < MINUTE_S:
        return f"{length_s:.0f} s"
    hours, minutes = divmod(round(length_s / MINUTE_S), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def _iso_time(at_s: float, zone: tzinfo | None) -> str:
    return local_time(at_s, zone).isoformat(timespec="seconds")
