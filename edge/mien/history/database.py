"""The SQLite file. docs/history.md describes its tables.

It is opened anew for each use, so that any thread may read it, and a backup may take its place.
It has a rollback journal and no write-ahead log, which could not be opened on a full disk.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated

from pydantic import Field, Json, PositiveInt, TypeAdapter, ValidationError

from mien.common.clock import DAY_S, LAST_TIME_S, MINUTE_S
from mien.common.errors import MienError
from mien.common.files import PRIVATE, sync_folder
from mien.history.records import Activity, Alert, combined

FILE_NAME = "history.sqlite"
FORMAT_VERSION = 1
# The `user_version` of a file that has no tables yet.
_BLANK = 0
# The loop writes on its own thread, so it does not wait long for a program that holds the file.
WRITER_WAITS_S = 0.1
READER_WAITS_S = 3.0
_SCHEMA = f"""
    PRAGMA page_size = 1024;  -- a save writes each page that it touches twice
    BEGIN;
    CREATE TABLE IF NOT EXISTS words (id INTEGER PRIMARY KEY, word TEXT NOT NULL UNIQUE);
    CREATE TABLE IF NOT EXISTS minutes (  -- small whole numbers, which take one byte each
        minute INTEGER PRIMARY KEY,
        watched_s INTEGER NOT NULL,
        present_s INTEGER NOT NULL,
        judged_s INTEGER NOT NULL,
        score_percent INTEGER,
        expression INTEGER REFERENCES words,
        cause INTEGER REFERENCES words,
        cause_s INTEGER NOT NULL
    );
    CREATE TABLE IF NOT EXISTS alerts (
        id TEXT NOT NULL UNIQUE,
        start_s REAL NOT NULL,
        track INTEGER NOT NULL,
        rule TEXT,
        score REAL,
        reason TEXT,
        signs TEXT NOT NULL,
        muted INTEGER NOT NULL,
        duration_s REAL,
        cause TEXT
    );
    CREATE INDEX IF NOT EXISTS alerts_by_start ON alerts (start_s);
    CREATE TABLE IF NOT EXISTS retention (keep_days INTEGER NOT NULL);
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
_SELECT_MINUTES = f"""
    SELECT minute * {MINUTE_S}, watched_s, present_s, judged_s, score_percent / 100.0,
        expressions.word, causes.word, cause_s
    FROM minutes
    LEFT JOIN words AS expressions ON expressions.id = expression
    LEFT JOIN words AS causes ON causes.id = cause
    WHERE minute >= ? / {MINUTE_S}.0 AND minute < ? / {MINUTE_S}.0
    ORDER BY minute
"""
_ALERT_COLUMNS = [field.name for field in fields(Alert)]
_SELECT_ALERTS = f"""
    SELECT {", ".join(_ALERT_COLUMNS)}
    FROM alerts WHERE start_s >= ? AND start_s < ? ORDER BY start_s
"""
_SELECT_FIRST_TIME = f"""
    SELECT min(time_s) FROM (
        SELECT min(minute) * {MINUTE_S} AS time_s FROM minutes WHERE minute >= ? / {MINUTE_S}.0
        UNION ALL SELECT min(start_s) FROM alerts WHERE start_s >= ?
    )
"""
_REPLACE_ALERT = """
    REPLACE INTO alerts
    VALUES (:id, :start_s, :track, :rule, :score, :reason, :signs, :muted, :duration_s, :cause)
"""
# SQLite has no checksums, so a flipped bit comes back as a value of another kind.
_Time = Annotated[float, Field(ge=0, le=LAST_TIME_S)]
_TIME_OR_NONE = TypeAdapter[float | None](_Time | None)
_MINUTE_ROWS = TypeAdapter(
    list[tuple[_Time, int, int, int, float | None, str | None, str | None, int]]
)
_ALERT = TypeAdapter(Alert)
_KEEP_DAYS = TypeAdapter(PositiveInt)
_SIGNS = TypeAdapter(Json[dict[str, float]])
_Row = tuple[object, ...]


class UnusableError(MienError):
    """The disk is full or read-only, another program holds the file, or a newer mien wrote it."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause = cause


class DamagedError(UnusableError):
    """The file is no database, or no longer a whole one."""


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def minutes(self, start_s: float, end_s: float) -> list[Activity]:
        with self._naming_faults():
            return _minutes(self._select(_SELECT_MINUTES, start_s, end_s))

    def alerts(self, start_s: float, end_s: float) -> list[Alert]:
        with self._naming_faults():
            return [_alert(row) for row in self._select(_SELECT_ALERTS, start_s, end_s)]

    def first_time_s(self, from_s: float) -> float | None:
        """That of the first minute or alert since `from_s`."""
        with self._naming_faults():
            rows = self._select(_SELECT_FIRST_TIME, from_s, from_s)
            first_s = _TIME_OR_NONE.validate_python(rows[0][0] if rows else None)
            if first_s is not None and first_s < from_s:
                raise sqlite3.DatabaseError("its rows are out of order")
        return first_s

    def keep_days(self) -> int | None:
        """Those of the device that last wrote here, so that they hold when it is gone."""
        if not self.exists():
            return None
        with self._writing() as connection:
            return _keep_days(connection)

    def save(self, minutes: Sequence[Activity], alerts: Sequence[Alert], keep_days: int) -> None:
        """All or nothing. A minute is added to its row, and an alert takes the place of its own."""
        with self._writing() as connection:
            _set_keep_days(connection, keep_days)
            for minute in minutes:
                _add_minute(connection, minute)
            rows = [asdict(alert) | {"signs": json.dumps(alert.signs)} for alert in alerts]
            connection.executemany(_REPLACE_ALERT, rows)

    def begin_run(self, keep_days: int) -> None:
        with self._writing() as connection:
            _set_keep_days(connection, keep_days)
            connection.execute("UPDATE alerts SET cause = 'restarted' WHERE cause IS NULL")

    def drop_old(self, now_s: float, keep_days: int) -> None:
        """A whole day at a time, which spares the card."""
        keep_from_s = (now_s // DAY_S - keep_days) * DAY_S
        with self._writing() as connection:
            connection.execute(f"DELETE FROM minutes WHERE minute < ? / {MINUTE_S}", [keep_from_s])
            connection.execute("DELETE FROM alerts WHERE start_s < ?", [keep_from_s])
            for file in self.path.parent.glob(f"{self.path.stem}.damaged-*"):
                if file.stat().st_mtime < keep_from_s:
                    file.unlink()

    def set_aside(self) -> Path:
        """Returns the damaged file's new name."""
        aside = self.path.with_suffix(f".damaged-{time.time_ns()}")
        with self._naming_faults():
            self.path.replace(aside)
        return aside

    def erase(self) -> None:
        """With its journal and damaged forerunners. It needs no room on the disk."""
        for file in self.path.parent.glob(f"{self.path.stem}.*"):
            if file.suffix.startswith((self.path.suffix, ".damaged-")):
                file.unlink(missing_ok=True)
        sync_folder(self.path.parent)

    def _select(self, query: str, *values: float) -> list[_Row]:
        if not self.path.exists():
            return []
        with self._connection(READER_WAITS_S) as connection:
            if self._version(connection) == _BLANK:
                return []
            return connection.execute(query, values).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._naming_faults():
            if not self.path.exists():
                self.path.touch(PRIVATE)  # SQLite would let others read it
            with self._connection(WRITER_WAITS_S) as connection:
                if self._version(connection) == _BLANK:
                    connection.executescript(_SCHEMA)
                connection.execute("PRAGMA secure_delete = ON")  # or old rows stay in free pages
                with connection:
                    yield connection

    def _connection(self, wait_s: float) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.path, timeout=wait_s))

    def _version(self, connection: sqlite3.Connection) -> int:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise UnusableError(self.path, "a newer mien wrote it; update mien, or erase it")
        return int(version)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnusableError(self.path, error.strerror or str(error)) from error
        except sqlite3.OperationalError as error:
            raise UnusableError(self.path, str(error)) from error
        except sqlite3.DatabaseError as error:
            raise DamagedError(self.path, f"it is damaged ({error})") from error
        except (UnicodeError, ValidationError) as error:
            raise DamagedError(self.path, "it is damaged (a value makes no sense)") from error


def _keep_days(connection: sqlite3.Connection) -> int | None:
    row = connection.execute("SELECT keep_days FROM retention").fetchone()
    return _KEEP_DAYS.validate_python(row[0]) if row else None


def _set_keep_days(connection: sqlite3.Connection, keep_days: int) -> None:
    if _keep_days(connection) != keep_days:
        connection.execute("REPLACE INTO retention (rowid, keep_days) VALUES (1, ?)", [keep_days])


def _add_minute(connection: sqlite3.Connection, minute: Activity) -> None:
    """A minute has a row already after a restart within it, or if the clock was set back."""
    earlier = connection.execute(_SELECT_MINUTES, [minute.start_s, minute.start_s + MINUTE_S])
    whole = combined([*_minutes(earlier), minute], minute.start_s)
    row = [
        int(whole.start_s // MINUTE_S),
        round(whole.watched_s),
        round(whole.present_s),
        round(whole.judged_s),
        None if whole.score is None else round(100 * whole.score),
        _word_id(connection, whole.expression),
        _word_id(connection, whole.cause),
        round(whole.cause_s),
    ]
    connection.execute("REPLACE INTO minutes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def _word_id(connection: sqlite3.Connection, word: str | None) -> int | None:
    if word is None:
        return None
    connection.execute("INSERT OR IGNORE INTO words (word) VALUES (?)", [word])
    return int(connection.execute("SELECT id FROM words WHERE word = ?", [word]).fetchone()[0])


def _minutes(rows: Iterable[_Row]) -> list[Activity]:
    return [Activity(*row) for row in _MINUTE_ROWS.validate_python(list(rows))]


def _alert(row: _Row) -> Alert:
    values = dict(zip(_ALERT_COLUMNS, row, strict=True))
    return _ALERT.validate_python(values | {"signs": _SIGNS.validate_python(values["signs"])})
