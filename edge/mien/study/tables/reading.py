"""A study's tables as pandas has them. Importing this needs the `study` extra."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import pandas
import pyarrow as pa
import pyarrow.parquet as pq

from mien.common.errors import MienError
from mien.study import names
from mien.study.settings import Settings
from mien.study.tables.columns import Column, frame_columns, names_of
from mien.study.tables.overview import columns_by_table

# These types have a value for "not measured", so a column has the same one in every study.
_PANDAS_TYPES = {int: "Int64", float: "float64", bool: "boolean", str: "string"}
_FROM_ARROW = {
    pa.int64(): pandas.Int64Dtype(),
    pa.bool_(): pandas.BooleanDtype(),
    pa.string(): pandas.StringDtype(),
}


def read_frame_files(paths: Iterable[Path]) -> pandas.DataFrame:
    """Parquet files, one after another."""
    table = pa.concat_tables(pq.ParquetFile(path).read() for path in paths)
    frames: pandas.DataFrame = table.to_pandas(types_mapper=_FROM_ARROW.get)
    return frames


class Study:
    """A folder of results. Each table is read when it is first used.

    `faults` has a line for each thing that went wrong in the run that made it.
    """

    def __init__(self, folder: Path, settings: Settings, faults: list[str]) -> None:
        self.folder = folder.absolute()
        self.faults = faults
        self._settings = settings
        self._columns = columns_by_table(settings.labels)

    @cached_property
    def recordings(self) -> pandas.DataFrame:
        return self._table(names.RECORDINGS)

    @cached_property
    def people(self) -> pandas.DataFrame:
        return self._table(names.PEOPLE)

    @cached_property
    def episodes(self) -> pandas.DataFrame:
        return self._table(names.EPISODES)

    @cached_property
    def conditions(self) -> pandas.DataFrame:
        if not (self.folder / names.CONDITIONS).exists():
            raise MienError("conditions: give analyze_study a table of spans")
        return self._table(names.CONDITIONS)

    @cached_property
    def signs(self) -> pandas.DataFrame:
        """Those of every video, each with its `folder`."""
        columns = self._columns[names.SIGN_TABLE]
        videos = self.recordings[self.recordings["duration_s"] > 0]
        tables = [
            _read_csv(self.folder / folder / names.SIGN_TABLE, columns).assign(folder=folder)
            for folder in videos["folder"]
        ]
        if not tables:
            return pandas.DataFrame(columns=[*names_of(columns), "folder"])
        return pandas.concat(tables, ignore_index=True)

    @property
    def methods(self) -> str:
        return (self.folder / names.METHODS).read_text(encoding="utf-8").strip()

    def frames(self, folder: str) -> pandas.DataFrame:
        """One recording's, by its cell in the column `folder`."""
        path = self.folder / folder / self._settings.frame_table_name
        if not path.is_file():
            raise MienError(f"frames: no result {folder!r}; want one of recordings['folder']")
        if self._settings.parquet:
            return read_frame_files([path])
        return _read_csv(path, frame_columns(self._settings.labels))

    def _table(self, name: str) -> pandas.DataFrame:
        return _read_csv(self.folder / name, self._columns[name])


def _read_csv(path: Path, columns: list[Column]) -> pandas.DataFrame:
    """Text stays text: a participant may be called 007, and a condition None."""
    types = {column.name: _PANDAS_TYPES[column.kind] for column in columns}
    return pandas.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
