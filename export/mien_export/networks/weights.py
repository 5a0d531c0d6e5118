"""Weights from the files that people publish and save. None of them runs code."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from scipy.io import loadmat
from torch import nn

from mien.common.errors import MienError
from mien_export.networks.vgg import ResponseNorm

_WRAPPERS = ("state_dict", "model_state_dict", "model", "net")


def load_state(model: nn.Module, path: Path) -> None:
    """A state dict, alone or inside a training checkpoint, from torch.save or safetensors."""
    try:
        is_safetensors = path.suffix.lower() == ".safetensors"
        state: Any = (
            load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
        )
        state = next((state[key] for key in _WRAPPERS if key in state), state)
        # DataParallel and torch.compile put these before every name.
        state = {k.removeprefix("_orig_mod.").removeprefix("module."): v for k, v in state.items()}
    except Exception as error:  # an unpickler raises what the bytes lead it to
        raise MienError(
            f"{path}: holds no weights that can be read; save them with"
            " torch.save(model.state_dict(), FILE), or as safetensors"
        ) from error
    for name, wanted in model.state_dict().items():
        found = tuple(state[name].shape) if name in state else "nothing"
        if found != tuple(wanted.shape) and not name.endswith("num_batches_tracked"):
            raise MienError(
                f"{path}: {name}: the model wants {tuple(wanted.shape)}, and the file has {found};"
                " check model and model_arguments"
            )
    if spare := sorted(state.keys() - model.state_dict().keys()):
        raise MienError(f"{path}: the model has no {spare[0]}; check model and model_arguments")
    model.load_state_dict(state, strict=False)


def load_matconvnet(body: nn.Module, path: Path) -> None:
    """A SimpleNN .mat file, whose kernels are (height, width, inputs, outputs)."""
    try:
        content = loadmat(path, simplify_cells=True)
        layers = {layer["name"]: layer for layer in content.get("net", content)["layers"]}
    except Exception as error:  # as above, for MATLAB's reader
        raise MienError(f"{path}: not a MatConvNet model; want the published .mat file") from error
    for name, layer in body.named_children():
        if not isinstance(layer, nn.Conv2d | ResponseNorm):
            continue
        if name not in layers:
            raise MienError(f"{path}: has no layer {name}; is it this architecture's file?")
        if isinstance(layer, ResponseNorm):
            layer.kappa_alpha_beta.copy_(torch.from_numpy(layers[name]["param"][1:]))
            continue
        kernel, bias = (np.array(values, np.float32) for values in layers[name]["weights"])
        outputs, inputs, height, width = layer.weight.shape
        # Reading drops axes of length 1.
        if kernel.shape != tuple(n for n in (height, width, inputs, outputs) if n > 1):
            raise MienError(f"{path}: {name} has the shape {kernel.shape}; is it the right file?")
        kernel = kernel.reshape(height, width, inputs, outputs).transpose(3, 2, 0, 1)
        state = {"weight": torch.from_numpy(kernel), "bias": torch.from_numpy(bias.ravel())}
        layer.load_state_dict(state)
