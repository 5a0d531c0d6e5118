"""A LiteRT delegate that the user names, and what really runs a model's operators."""

import ctypes
from collections import Counter
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter, load_delegate
from pydantic import Field

from mien.common.errors import MienError
from mien.common.strict_toml import Section

XNNPACK = "XNNPACK"
PLAIN_KERNELS = "LiteRT's own kernels"
# Most of these unpack weights, once, so they are not counted.
_CONVERTING = {"DEQUANTIZE", "DENSIFY"}
_DELEGATED = "DELEGATE"

_Node = dict[str, Any]


class Delegate(Section):
    """`library` is a path, or a name that the system's loader finds. It defines the `options`."""

    library: str = Field(min_length=1)
    options: dict[str, str | int] = Field(default_factory=dict)

    @property
    def name(self) -> str:
        return Path(self.library).name

    def load(self) -> object:
        """A delegate serves one model, so each call makes another."""
        try:
            # First by itself, since LiteRT's own attempt would leave a traceback behind.
            _ = ctypes.CDLL(self.library).tflite_plugin_create_delegate
            return load_delegate(self.library, self.options)
        except OSError as error:
            raise self.failure(f"cannot be loaded ({error})") from error
        except AttributeError as error:
            raise self.failure("is no LiteRT delegate") from error
        except ValueError as error:
            own_words = str(error).partition("\n")[2].strip() or "it gives no reason"
            raise self.failure(f"does not start ({own_words})") from error

    def failure(self, what: str) -> MienError:
        return MienError(
            f"delegate.library: {self.library} {what}; mend [delegate], or remove it to use the CPU"
        )


def nodes_of(interpreter: Interpreter) -> list[_Node]:
    """A model's operators, then one node for each piece of it that a delegate has taken."""
    nodes: list[_Node] = interpreter._get_ops_details()  # LiteRT has no public call for this
    return nodes


def describe_backends(nodes: list[_Node], delegate: Delegate | None, delegate_pieces: int) -> str:
    """Such as "XNNPACK", or "libnpu.so (80 of 98 operators), XNNPACK (18 of 98 operators)".

    The first `delegate_pieces` pieces are the `delegate`'s, and XNNPACK has the others.
    """
    operators = [node for node in nodes if node["op_name"] != _DELEGATED]
    pieces = [node for node in nodes if node["op_name"] == _DELEGATED]
    counts: Counter[str] = Counter()
    for number, piece in enumerate(pieces):
        backend = delegate.name if delegate and number < delegate_pieces else XNNPACK
        counts[backend] += _count_working(_operators_in(piece, operators))
    counts[PLAIN_KERNELS] = _count_working(operators) - counts.total()
    used = +counts
    if len(used) == 1:
        return next(iter(used))
    shares = (f"{backend} ({count} of {used.total()} operators)" for backend, count in used.items())
    return ", ".join(shares)


def count_pieces(nodes: list[_Node]) -> int:
    return sum(node["op_name"] == _DELEGATED for node in nodes)


def _count_working(operators: list[_Node]) -> int:
    return sum(operator["op_name"] not in _CONVERTING for operator in operators)


def _operators_in(piece: _Node, operators: list[_Node]) -> list[_Node]:
    """Those between its inputs and its outputs. Operators come in the order in which they run."""
    given = set(piece["inputs"])
    needed = set(piece["outputs"])
    inside = []
    for operator in reversed(operators):
        if needed.intersection(operator["outputs"]):
            needed |= set(operator["inputs"]) - given
            inside.append(operator)
    return inside
