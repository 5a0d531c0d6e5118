"""A study's tables as pandas has them. Importing this needs the `study` extra."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas

from mien.common.errors import MienError
from mien.study import names
from mien.study.settings import Settings
from mien.study.spool import read_steps
from mien.study.tables.columns import Column, frame_columns, names_of
from mien.study.tables.csv_text import as_unicode, unguarded
from mien.study.tables.frames import FrameTable
from mien.study.tables.overview import columns_by_table

# These types have a value for "not measured", so a column has the same one in every study.
_PANDAS_TYPES = {int: "Int64", float: "float64", bool: "boolean", str: "string"}


def read_spooled_frames(spools: Iterable[Path], settings: Settings) -> pandas.DataFrame:
    """The table of frames of the steps in these files."""
    table = FrameTable(settings)
    names_in_order = names_of(table.columns)
    narrow = []
    wide = []
    for spool in spools:
        with spool.open("rb") as file:
            for step in read_steps(file, table.wide):
                step.line["source"] = as_unicode(step.line["source"])
                for cells, values in table.rows(step):
                    narrow.append([cells.get(name) for name in names_in_order])
                    wide.append(values)
    frames = pandas.DataFrame(narrow, columns=names_in_order).astype(_types_of(table.columns))
    return frames.join(pandas.DataFrame(np.array(wide), columns=table.wide.names, copy=False))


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
        table = self._table(names.CONDITIONS)
        for column in ("participant", "condition"):
            table[column] = table[column].map(unguarded).astype("string")
        return table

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
        columns = frame_columns(self._settings.labels)
        if self._settings.parquet:
            return pandas.read_parquet(path).astype(_types_of(columns))
        return _read_csv(path, columns)

    def _table(self, name: str) -> pandas.DataFrame:
        return _read_csv(self.folder / name, self._columns[name])


def _read_csv(path: Path, columns: list[Column]) -> pandas.DataFrame:
    """Text stays text: a participant may be called 007, and a condition None."""
    return pandas.read_csv(path, dtype=_types_of(columns), keep_default_na=False, na_values=[""])


def _types_of(columns: list[Column]) -> dict[str, str]:
    return {column.name: _PANDAS_TYPES[column.kind] for column in columns}
