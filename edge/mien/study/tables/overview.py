"""The tables of a whole study: of its recordings, people and episodes, and of their columns."""

from collections.abc import Iterable, Iterator

from mien.study import names
from mien.study.record import Record, Totals
from mien.study.settings import Settings
from mien.study.tables import columns
from mien.study.tables.columns import Column, names_of
from mien.study.tables.csv_text import Row, csv_header, csv_row, csv_table, prefixed

_DICTIONARY_COLUMNS = ("table", "column", "type", "unit", "meaning")
_TYPE_NAMES = {int: "integer", float: "number", bool: "logical", str: "text"}


def columns_by_table(labels: tuple[str, ...]) -> dict[str, list[Column]]:
    return {
        names.RECORDINGS: columns.recording_columns(labels),
        names.PEOPLE: columns.person_columns(labels),
        names.EPISODES: list(columns.EPISODE_COLUMNS),
        names.CONDITIONS: columns.condition_columns(labels),
        names.SIGN_TABLE: list(columns.SIGN_COLUMNS),
    }


class Overview:
    """Takes one record after another, and keeps their rows as text alone."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        tables = columns_by_table(labels)
        self._columns = {
            table: names_of(tables[table])
            for table in (names.RECORDINGS, names.PEOPLE, names.EPISODES)
        }
        self._lines = {table: [csv_header(header)] for table, header in self._columns.items()}

    def add(self, folder: str, record: Record) -> None:
        origin = {"source": record.source, "folder": folder}
        self._add_row(names.RECORDINGS, origin | _recording_cells(record))
        for person in record.people:
            self._add_row(names.PEOPLE, origin | dict(person) | totals_cells(person.totals))
        for episode in record.episodes:
            self._add_row(names.EPISODES, origin | dict(episode))

    def _add_row(self, table: str, row: Row) -> None:
        self._lines[table].append(csv_row(self._columns[table], row))

    def tables(self) -> dict[str, str]:
        """The text of each, by its name."""
        return {table: "\n".join(lines) + "\n" for table, lines in self._lines.items()}


def data_dictionary(settings: Settings) -> str:
    wide = settings.wide_columns
    frames = columns.frame_columns(settings.labels)
    frames += columns.wide_columns(wide.landmarks, wide.features)
    tables = columns_by_table(settings.labels) | {settings.frame_table_name: frames}
    rows = (row for table, own in tables.items() for row in _entries(table, own))
    return csv_table(_DICTIONARY_COLUMNS, rows)


def _entries(table: str, own: Iterable[Column]) -> Iterator[Row]:
    for name, kind, unit, meaning in own:
        cells = (table, name, _TYPE_NAMES[kind], unit, meaning)
        yield dict(zip(_DICTIONARY_COLUMNS, cells, strict=True))


def _recording_cells(record: Record) -> dict[str, object]:
    return totals_cells(record.totals) | {
        "gap_s": record.gap_s,
        "people": len(record.people),
        "warnings": " | ".join(record.warnings),
    }


def totals_cells(totals: Totals) -> dict[str, object]:
    return dict(totals) | prefixed("share_", totals.expression_shares) | totals.signs
