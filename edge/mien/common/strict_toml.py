"""Reading a TOML file into a model, with errors that name the key and the remedy."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo

from mien.common.errors import MienError
from mien.common.invisible import INVISIBLE, describe_character
from mien.common.key_errors import explain_key_error
from mien.common.limits import MAX_CONFIG_BYTES

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Table = dict[str, Any]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


SectionT = TypeVar("SectionT", bound=Section)


def as_text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("want text in quotes")
    return value


def as_text_or_digits(value: object) -> str:
    """For a key such as a port, which people write with quotes or without."""
    return str(value) if type(value) is int else as_text(value)


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


# For a key whose value is one of a few words.
IN_ANY_CASE = BeforeValidator(_lower_case)


def _beside_the_file(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str | Path) or value == "" or "\0" in str(value):
        raise ValueError("want a path in quotes")
    if re.search(r"[\b\t\n\f\r]", str(value)):  # such as "C:\temp\new", where \t is a tab
        raise ValueError("put a path that has backslashes in single quotes")
    return Path(info.context or "") / os.path.expanduser(value)


# A relative path counts from the file that holds it, wherever mien was started.
PathSetting = Annotated[Path, BeforeValidator(_beside_the_file)]


def read_toml(
    path: Path, model: type[SectionT], complete: Callable[[Table], Table] = dict
) -> SectionT:
    """`complete` may add to the file's table before it is checked."""
    try:
        table = _read_table(path)
        return model.model_validate(complete(table), context=path.parent)
    except OSError as error:
        raise MienError(f"{path}: {error.strerror}") from error
    except RecursionError as error:
        raise MienError(f"{path}: nested too deeply") from error
    except ValidationError as error:
        raise MienError(f"{path}: {explain_key_error(error, model)}") from None
    except MienError as error:
        raise MienError(f"{path}: {error}") from error


def to_toml(table: Mapping[str, Any]) -> str:
    """Text that `read_toml` reads back: an invisible character is written as its escape."""
    text = tomli_w.dumps(table)
    while INVISIBLE.search(text):  # again, since a joiner after an escape counts as invisible too
        text = INVISIBLE.sub(lambda found: _escape(found[0]), text)
    return text


def _read_table(path: Path) -> Table:
    text = _read_text(path)
    table = _with_plain_keys(_parse(text))
    if INVISIBLE.search(text):
        _refuse_invisible_characters(table, text, path.parent)
    return dict(table)


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_CONFIG_BYTES + 1)
    if len(content) > MAX_CONFIG_BYTES:
        raise MienError(f"larger than {MAX_CONFIG_BYTES >> 10} KB; is it the right file?")
    try:
        return content.decode(json.detect_encoding(content))  # PowerShell writes UTF-16
    except UnicodeDecodeError as error:
        raise MienError("not UTF-8 text; save it as UTF-8") from error


def _parse(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise MienError(f"not valid TOML: {error}; {_syntax_remedy(error, text)}") from error


def _syntax_remedy(error: Exception, text: str) -> str:
    lines = text.replace("\r\n", "\n").split("\n")
    place = re.search(r"\(at line (\d+),", str(error))
    line = lines[int(place[1]) - 1] if place else lines[-1]
    if "\r" in line:
        return "its lines end in a bare carriage return, so save it with Unix line ends"
    if line.lstrip().startswith("```"):
        return "remove the lines of backticks that were copied with it"
    if found := INVISIBLE.search(line):
        return f"it holds {describe_character(found[0])}, so type that line again"
    return 'write key = "text", in straight quotes, or in single ones if the text holds a backslash'


def _with_plain_keys(value: Any) -> Any:
    """Keys in lower case, with _ for -."""
    if isinstance(value, list):
        return [_with_plain_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    table = {}
    for key, item in value.items():
        plain = key.lower().replace("-", "_")
        if plain in table:
            raise MienError(f"{plain}: given twice; remove one")
        table[plain] = _with_plain_keys(item)
    return table


def _refuse_invisible_characters(table: Table, text: str, folder: Path) -> None:
    """A value that looks right and is not would fail far away, as a network that never joins.

    Such a character is meant only if it is written as an escape, or is in the name of a file.
    """
    # Reading the text again without them shows which values had them unescaped.
    cleaned = _with_plain_keys(_parse(INVISIBLE.sub("", text)))
    for (key, value), (_, clean) in zip(_texts(table), _texts(cleaned), strict=True):
        found = INVISIBLE.search(value)
        if found and value != clean and not os.path.exists(folder / os.path.expanduser(value)):
            raise MienError(
                f"{key}: holds {describe_character(found[0])}; type the text again,"
                f" or if it belongs there, write it as {_escape(found[0])} within double quotes"
            )


def _texts(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Every text in a table, with its dotted key."""
    if isinstance(value, str):
        yield key.removeprefix("."), value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _texts(item, f"{key}.{name}")


def _escape(character: str) -> str:
    return f"\\u{ord(character):04X}"
