"""Weights from the files that people publish and save. None of them runs code."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from scipy.io import loadmat
from torch import Tensor, nn

from mien.common.errors import MienError
from mien_export.networks.vgg import ResponseNorm

# The keys under which training scripts keep a state dict in a checkpoint.
_CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model", "net")
_MatLayer = dict[str, Any]


def _read_state(path: Path) -> dict[str, Tensor]:
    content: Any
    if path.suffix.lower() == ".safetensors":
        content = load_file(path)
    else:
        content = torch.load(path, "cpu", weights_only=True)
    state = next((content[key] for key in _CHECKPOINT_KEYS if key in content), content)
    # torch.compile and DataParallel put these before every name.
    return {
        name.removeprefix("_orig_mod.").removeprefix("module."): tensor
        for name, tensor in state.items()
    }


def _check_fit(state: dict[str, Tensor], model: nn.Module, path: Path) -> None:
    remedy = "check model and model_arguments"
    wanted = model.state_dict()
    for name, tensor in wanted.items():
        if name.endswith("num_batches_tracked"):  # older files lack it, and nothing needs it
            continue
        shape = tuple(tensor.shape)
        found = tuple(state[name].shape) if name in state else "nothing"
        if found != shape:
            raise MienError(
                f"{path}: {name}: the model wants {shape}, and the file has {found}; {remedy}"
            )
    spare = sorted(state.keys() - wanted.keys())
    if spare:
        raise MienError(f"{path}: the model has no {spare[0]}; {remedy}")


def load_state(model: nn.Module, path: Path) -> None:
    """A state dict, alone or inside a training checkpoint, from torch.save or safetensors."""
    try:
        state = _read_state(path)
    except Exception as error:  # an unpickler raises what the bytes lead it to
        raise MienError(
            f"{path}: holds no weights that can be read; save them with"
            " torch.save(model.state_dict(), FILE), or as safetensors"
        ) from error
    _check_fit(state, model, path)
    model.load_state_dict(state, strict=False)


def _load_convolution(layer: nn.Conv2d, stored: _MatLayer, path: Path) -> None:
    kernel, bias = (np.array(values, np.float32) for values in stored["weights"])
    outputs, inputs, height, width = layer.weight.shape
    stored_shape = (height, width, inputs, outputs)
    # Reading drops the axes of length 1.
    if kernel.shape != tuple(length for length in stored_shape if length > 1):
        raise MienError(
            f"{path}: {stored['name']} has the shape {kernel.shape}; is it the right file?"
        )
    kernel = kernel.reshape(stored_shape).transpose(3, 2, 0, 1)
    state = {"weight": torch.from_numpy(kernel), "bias": torch.from_numpy(bias.ravel())}
    layer.load_state_dict(state)


def load_matconvnet(body: nn.Module, path: Path) -> None:
    """A SimpleNN .mat file, whose layers have the same names as the body's."""
    try:
        content = loadmat(path, simplify_cells=True)
        stored = {layer["name"]: layer for layer in content.get("net", content)["layers"]}
    except Exception as error:  # MATLAB's reader, too, raises what the bytes lead it to
        raise MienError(f"{path}: not a MatConvNet model; want the published .mat file") from error
    for name, layer in body.named_children():
        if not isinstance(layer, nn.Conv2d | ResponseNorm):
            continue
        if name not in stored:
            raise MienError(f"{path}: has no layer {name}; is it this architecture's file?")
        if isinstance(layer, ResponseNorm):
            # The first parameter is the number of channels.
            layer.kappa_alpha_beta.copy_(torch.from_numpy(stored[name]["param"][1:]))
        else:
            _load_convolution(layer, stored[name], path)
