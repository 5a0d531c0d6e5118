"""signs.csv: a row for each blink, gaze departure, lip press and self-touch in a recording."""

from collections.abc import Iterator

from mien.study.measures.signs import SIGNS, Signs
from mien.study.record import DIGITS
from mien.study.tables.columns import SIGN_COLUMNS, names_of
from mien.study.tables.csv_text import Row, csv_table


def signs_table(source: str, signs: Signs) -> str:
    return csv_table(names_of(SIGN_COLUMNS), _rows(source, signs))


def _rows(source: str, signs: Signs) -> Iterator[Row]:
    for track, index, start_s, end_s in signs.shown.tolist():
        yield {
            "source": source,
            "track": track,
            "sign": SIGNS[index].name,
            "start_s": round(start_s, DIGITS),
            "end_s": round(end_s, DIGITS),
            "duration_s": round(end_s - start_s, DIGITS),
        }
