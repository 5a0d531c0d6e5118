"""Whether a network file's input is the picture that its recipe describes."""

from collections.abc import Sequence
from typing import NamedTuple

from mien.common.errors import MienError
from mien_export.recipes.network import NetworkRecipe


class InputShape(NamedTuple):
    """`lengths` is that of one picture, with its batch axis."""

    lengths: tuple[int, ...]
    has_channels_first: bool


def _fits(declared: Sequence[int | None], lengths: tuple[int, ...]) -> bool:
    if len(declared) != len(lengths):
        return False
    return all(given in (None, wanted) for given, wanted in zip(declared, lengths, strict=True))


def input_shape(declared: Sequence[int | None], recipe: NetworkRecipe) -> InputShape:
    """`declared` has None for an axis of any length."""
    size_px = recipe.input.size_px
    channels = recipe.input.channels
    shapes = [
        InputShape((1, channels, size_px, size_px), has_channels_first=True),
        InputShape((1, size_px, size_px, channels), has_channels_first=False),
    ]
    if channels == 1:
        shapes.append(InputShape((1, size_px, size_px), has_channels_first=False))
    for shape in shapes:
        if _fits(declared, shape.lengths):
            return shape
    found = "×".join("any" if length is None else str(length) for length in declared)
    wanted = " or ".join("×".join(map(str, shape.lengths)) for shape in shapes[:2])
    raise MienError(
        f"{recipe.weights}: its input has the shape {found}, but networks.{recipe.name}.input"
        f" gives {wanted}; want one square picture, and its size_px and colour in the recipe"
    )
