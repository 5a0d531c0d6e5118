"""Steps in a file, where they wait for the end of their recording, or for another process."""

import json
from collections.abc import Iterator
from typing import IO

import numpy as np

from mien.study.recording import Step
from mien.study.tables.wide import WIDE_TYPE, WideColumns


def write_step(file: IO[bytes], step: Step) -> None:
    """A line of JSON, and then the wide columns' bytes."""
    file.write(json.dumps([step.line, step.listed]).encode() + b"\n" + step.wide.tobytes())


def read_steps(file: IO[bytes], wide_columns: WideColumns) -> Iterator[Step]:
    columns = len(wide_columns.names)
    while text := file.readline():
        line, listed = json.loads(text)
        faces = len(line["faces"])
        content = file.read(faces * columns * WIDE_TYPE.itemsize)
        yield Step(line, listed, np.frombuffer(content, WIDE_TYPE).reshape(faces, columns))
