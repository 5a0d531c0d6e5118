"""The table of frames as Parquet. Importing this needs the `study` extra."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mien.common.arrays import Floats
from mien.study.recording import Step
from mien.study.tables.columns import Column, names_of
from mien.study.tables.csv_text import Row, as_unicode
from mien.study.tables.frames import FrameTable, WriteStep

# So many wait in memory: about a minute of one face.
ROWS_A_GROUP = 2048
# Arrow writes each column in several pieces, and each would be a call into Python.
_BUFFER_BYTES = 1 << 20
_TYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), str: pa.string()}


class _Writer:
    def __init__(self, table: FrameTable, file: pq.ParquetWriter) -> None:
        self._table = table
        self._file = file
        self._rows: list[tuple[Row, Floats]] = []

    def write(self, step: Step) -> None:
        self._rows += self._table.rows(step)
        if len(self._rows) >= ROWS_A_GROUP:
            self.flush()

    def flush(self) -> None:
        if not self._rows:
            return
        cells, wide = zip(*self._rows, strict=True)
        arrays = [_array(column, cells) for column in self._table.columns]
        arrays += _wide_arrays(np.array(wide))
        self._file.write_table(pa.Table.from_arrays(arrays, schema=self._file.schema))
        self._rows = []


@contextmanager
def writing_parquet(table: FrameTable, path: Path) -> Iterator[WriteStep]:
    narrow = names_of(table.columns)
    # The wide columns are many and hardly compress, so they are stored as they are.
    options = {
        "compression": dict.fromkeys(narrow, "snappy"),
        "use_dictionary": narrow,
        "write_statistics": narrow,
        "store_schema": False,
    }
    with (
        path.open("wb") as file,
        pa.output_stream(file, compression=None, buffer_size=_BUFFER_BYTES) as stream,
        pq.ParquetWriter(stream, _schema_of(table), **options) as parquet,
    ):
        writer = _Writer(table, parquet)
        yield writer.write
        writer.flush()


@functools.lru_cache(maxsize=1)
def _schema_of(table: FrameTable) -> pa.Schema:
    fields = [(column.name, _TYPES[column.kind]) for column in table.columns]
    return pa.schema(fields + [(name, pa.float32()) for name in table.wide.names])


def _array(column: Column, rows: Sequence[Row]) -> pa.Array:
    values = [row.get(column.name) for row in rows]
    if column.kind is str:
        values = [None if value is None else as_unicode(str(value)) for value in values]
    return pa.array(values, _TYPES[column.kind])


def _wide_arrays(values: Floats) -> list[pa.Array]:
    """One for each column of (rows, columns), with null for NaN. Slices are quick to make."""
    rows, columns = values.shape
    by_column = values.T.ravel()
    whole = pa.array(by_column, mask=np.isnan(by_column))
    return [whole.slice(column * rows, rows) for column in range(columns)]
