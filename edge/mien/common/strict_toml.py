"""Reading a TOML file into a model, with errors that name the key and the remedy."""

import difflib
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo
from pydantic_core import ErrorDetails

from mien.common.errors import MienError
from mien.common.limits import MAX_CONFIG_BYTES

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# What text pasted from a web page or a word processor brings along.
_UNSEEN = re.compile(r"[\u00a0\u2000-\u200b\u202f\u3000\ufeff]|\r(?!\n)")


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
    return Path(info.context or "") / os.path.expanduser(value)


# A relative path counts from the file that holds it, wherever mien was started.
PathSetting = Annotated[Path, BeforeValidator(_beside_the_file)]


def read_toml(
    path: Path, model: type[SectionT], complete: Callable[[dict[str, Any]], dict[str, Any]] = dict
) -> SectionT:
    """`complete` may add to the file's table before it is checked."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise MienError(f"larger than {MAX_CONFIG_BYTES >> 10} KB; is it the right file?")
        text = content.decode(json.detect_encoding(content))  # PowerShell writes UTF-16
        table = _with_plain_keys(tomllib.loads(text))
        return model.model_validate(complete(table), context=path.parent)
    except OSError as error:
        raise MienError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise MienError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except RecursionError as error:
        raise MienError(f"{path}: nested too deeply") from error
    except tomllib.TOMLDecodeError as error:
        if unseen := _UNSEEN.search(text):
            raise MienError(
                f"{path}: not valid TOML: {error}; it holds the invisible character"
                f" U+{ord(unseen[0]):04X}, so type that line again"
            ) from error
        raise MienError(
            f'{path}: not valid TOML: {error}; write key = "text", in straight quotes,'
            " or in single ones if the text holds a backslash"
        ) from error
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the better clue.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise MienError(f"{path}: {_explain(first, model)}") from None
    except MienError as error:
        raise MienError(f"{path}: {error}") from error


def _with_plain_keys(value: Any) -> Any:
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


def _keys(model: type[BaseModel], path: list[str], prefix: str = "") -> list[str]:
    """Sections that the user names are taken to have the name that they have in `path`."""
    keys = []
    for name, field in model.model_fields.items():
        keys.append(section := prefix + name)
        if get_origin(field.annotation) is dict:
            section += "." + "".join(path[section.count(".") + 1 :][:1])
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and type(kind) is type(BaseModel):
                keys += _keys(kind, path, f"{section}.")
    return keys


def _spelt(key: str) -> str:
    section, _, name = key.rpartition(".")
    return f"{name} under [{section}]" if section else f"{name} at the top of the file"


def _explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    """Never repeats the value, which may be a password."""
    path = [part for part in error["loc"] if isinstance(part, str)]
    key = ".".join(path)
    if error["type"] == "extra_forbidden":
        known = _keys(model, path)
        siblings = [k.rpartition(".")[2] for k in known if k.split(".")[:-1] == path[:-1]]
        if close := difflib.get_close_matches(path[-1], siblings, n=1, cutoff=0.75):
            return f"{key}: unknown key; did you mean {close[0]}?"
        if misplaced := [k for k in known if k.rpartition(".")[2] == path[-1]]:
            return f"{key}: unknown key; put {_spelt(misplaced[0])}"
        return f"{key}: unknown key; the keys here are {', '.join(siblings)}"
    remedy = {
        "missing": "missing; add it",
        "model_type": f"want a section, written [{key}]",
        "string_type": "want text in quotes",
        "bool_type": "want true or false, without quotes",
        "int_type": "want a whole number, without quotes",
        "float_type": "want a number, without quotes",
    }.get(error["type"], error["msg"].removeprefix("Value error, ").replace("Input should", "must"))
    return f"{key}: {remedy}" if key else remedy
