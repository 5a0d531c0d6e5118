"""The tables of a whole study: a row for each recording, each person and each episode."""

from collections.abc import Iterable, Mapping

from mien.study.record import AlertEpisode, PersonTotals, Record, Totals
from mien.study.tables import Row, csv_header, csv_row, prefixed


def study_tables(records: Mapping[str, Record], labels: tuple[str, ...]) -> dict[str, str]:
    """The text of each table of a whole study, by its name. `records` are by their folders'."""
    recordings: list[Row] = []
    people: list[Row] = []
    episodes: list[Row] = []
    for folder, record in sorted(records.items(), key=lambda item: item[1].source):
        origin = {"source": record.source, "folder": folder}
        recordings.append(origin | _recording_cells(record))
        for person in record.people or []:
            people.append(origin | dict(person) | _totals_cells(person.totals))
        for episode in record.episodes:
            episodes.append(origin | dict(episode))

    totals_columns = [name for name in Totals.model_fields if name != "expression_shares"]
    totals_columns += [f"share_{label}" for label in labels]
    person_columns = [name for name in PersonTotals.model_fields if name != "totals"]
    recording_columns = ["source", *totals_columns, "folder", "gap_s", "people", "warnings"]
    return {
        "recordings.csv": _table(recording_columns, recordings),
        "people.csv": _table(["source", *person_columns, *totals_columns, "folder"], people),
        "episodes.csv": _table(["source", *AlertEpisode.model_fields, "folder"], episodes),
    }


def _recording_cells(record: Record) -> dict[str, object]:
    return _totals_cells(record.totals) | {
        "gap_s": record.gap_s,
        "people": None if record.people is None else len(record.people),
        "warnings": " | ".join(record.warnings),
    }


def _totals_cells(totals: Totals) -> dict[str, object]:
    return dict(totals) | prefixed("share_", totals.expression_shares)


def _table(columns: list[str], rows: Iterable[Row]) -> str:
    lines = [csv_header(columns), *(csv_row(columns, row) for row in rows)]
    return "".join(f"{line}\n" for line in lines)
