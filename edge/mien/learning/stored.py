"""Reading and writing what was learnt, as small JSON files that only their owner can read."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from mien.common.arrays import Floats
from mien.common.errors import MienError
from mien.common.files import make_private_folder, replacing
from mien.common.limits import MAX_LESSON_BYTES

STORED_DIGITS = 4


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


StoredT = TypeVar("StoredT", bound=Stored)


def read_stored(path: Path, model: type[StoredT]) -> StoredT:
    try:
        with path.open("rb") as file:
            return model.model_validate_json(file.read(MAX_LESSON_BYTES))
    except OSError as error:
        raise MienError(f"{path}: {error.strerror}") from error
    except ValidationError as error:
        raise MienError(f"{path}: damaged, or from a newer mien") from error


def write_stored(path: Path, stored: Stored) -> None:
    make_private_folder(path.parent)
    with replacing(path) as file:
        file.write(stored.model_dump_json().encode())


def rounded(row: Floats) -> list[float]:
    return [round(value, STORED_DIGITS) for value in row.tolist()]
