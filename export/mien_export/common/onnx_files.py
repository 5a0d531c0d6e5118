"""Reading an ONNX file, whose weights may lie in other files beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

from mien.common.errors import MienError
from mien_export.common.messages import first_line_of

if TYPE_CHECKING:
    import onnx


def read_onnx(path: Path, *, with_outside_weights: bool) -> "onnx.ModelProto":
    import onnx  # only a recipe that names such a file waits for it

    try:
        model = onnx.load(path, format="protobuf", load_external_data=with_outside_weights)
    except Exception as error:  # protobuf and the loader of weights share no error class
        raise MienError(
            f"{path}: not an ONNX model, or a damaged one ({first_line_of(error)})"
        ) from error
    if not model.graph.node:
        raise MienError(f"{path}: not an ONNX model, or an empty one")
    return model


def outside_weights(path: Path) -> list[Path]:
    tensors = read_onnx(path, with_outside_weights=False).graph.initializer
    entries = (entry for tensor in tensors for entry in tensor.external_data)
    files = sorted({path.parent / entry.value for entry in entries if entry.key == "location"})
    for file in files:
        if not file.is_file():
            raise MienError(f"{file}: no such file; {path.name} has its weights in it")
    return files
