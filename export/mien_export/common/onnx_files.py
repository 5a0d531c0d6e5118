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
        model = onnx.load(path, format="protobuf", load_external_data=False)
        _check_outside_weights(model, path)
        if with_outside_weights:
            onnx.load_external_data_for_model(model, str(path.parent))
    except MienError:
        raise
    except Exception as error:  # protobuf and the loader of weights share no error class
        raise MienError(
            f"{path}: not an ONNX model, or a damaged one ({first_line_of(error)})"
        ) from error
    if not model.graph.node:
        raise MienError(f"{path}: not an ONNX model, or an empty one")
    return model


def outside_weights(path: Path) -> list[Path]:
    return _files_named_in(read_onnx(path, with_outside_weights=False), path.parent)


def _files_named_in(model: "onnx.ModelProto", folder: Path) -> list[Path]:
    entries = (entry for tensor in model.graph.initializer for entry in tensor.external_data)
    return sorted({folder / entry.value for entry in entries if entry.key == "location"})


def _check_outside_weights(model: "onnx.ModelProto", path: Path) -> None:
    for file in _files_named_in(model, path.parent):
        if not file.is_file():
            raise MienError(f"{file}: no such file; {path.name} has its weights in it")
