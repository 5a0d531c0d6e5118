"""From a network's recipe to the network, with or without the weights that it starts from."""

import functools
import pkgutil
import runpy
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

from mien.analysis.imaging.crop import View
from mien.common.arrays import Arrays
from mien.common.errors import MienError
from mien_export.common.messages import first_line_of
from mien_export.networks import vgg
from mien_export.networks.network import Network
from mien_export.networks.stored import to_state
from mien_export.networks.weights import load_matconvnet, load_state
from mien_export.recipes.network import NetworkRecipe

RESNET_STAGES = 4
_DROPOUT_BEFORE_THE_CLASSIFIER = {
    "vgg": 0.2,
    "vgg13": 0.5,
    "vgg_f": 0.5,
    "vgg_face": 0.0,
    "timm": 0.2,
    "own": 0.2,
    "onnx": 0.2,
}
# The deviation of the classifier's first weights, where the paper gives one.
_CLASSIFIER_STD = {"vgg13": 0.01, "vgg_face": 0.1}


def _timm_body(recipe: NetworkRecipe, *, pretrained: bool) -> nn.Module:
    import timm  # takes seconds

    body: nn.Module = timm.create_model(
        str(recipe.model),
        pretrained=pretrained,
        pretrained_cfg_overlay={"file": str(recipe.weights)} if recipe.weights else None,
        in_chans=recipe.input.channels,
        num_classes=0,
    )
    for stage in range(recipe.stages + 1, RESNET_STAGES + 1):
        body.set_submodule(f"layer{stage}", nn.Identity(), strict=True)
    return body


def _defined_in(file: Path, name: str) -> Callable[..., nn.Module]:
    folder = str(file.parent)
    sys.path.insert(0, folder)  # for the file's own imports
    try:
        make: Callable[..., nn.Module] = runpy.run_path(str(file))[name]
    finally:
        sys.path.remove(folder)
    return make


def _last_layer_called(model: nn.Module, view: View) -> str:
    """The name of the last linear or convolutional layer that a picture passes through."""
    called: list[str] = []

    def note(name: str, *_: object) -> None:
        called.append(name)

    hooks = [
        layer.register_forward_hook(functools.partial(note, name))
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear | nn.Conv2d)
    ]
    with torch.no_grad():
        model.eval()(torch.zeros(1, view.channels, view.size_px, view.size_px))
    for hook in hooks:
        hook.remove()
    return called[-1]


def _own_body(recipe: NetworkRecipe, weights: Path | None) -> nn.Module:
    """The user's model, less its last linear layer if that is what gives its output."""
    if recipe.model_file:
        make = _defined_in(recipe.file("model_file"), str(recipe.model))
    else:
        make = pkgutil.resolve_name(str(recipe.model))
    model = make(**recipe.model_arguments)
    if weights:
        load_state(model, weights)
    last = _last_layer_called(model, recipe.input)
    if isinstance(model.get_submodule(last), nn.Linear):
        model.set_submodule(last, nn.Identity())
    return model


def _onnx_body(recipe: NetworkRecipe) -> nn.Module:
    if sys.version_info < (3, 11):
        raise MienError(f"network {recipe.name}: reading ONNX needs Python 3.11 or later")
    from mien_export.networks.onnx_body import onnx_body

    return onnx_body(recipe)


def _body(recipe: NetworkRecipe, *, pretrained: bool) -> nn.Module:
    weights = recipe.file("weights") if pretrained and recipe.weights else None
    match recipe.architecture:
        case "timm":
            return _timm_body(recipe, pretrained=pretrained)
        case "own":
            return _own_body(recipe, weights)
        case "onnx":
            return _onnx_body(recipe)
        case "tflite":
            raise MienError(f"network {recipe.name}: a tflite network can only be used as it is")
        case "vgg":
            body = vgg.compact_vgg(recipe.input, recipe.blocks or [], recipe.embedding or 0)
        case "vgg13":
            body = vgg.vgg13(recipe.input, recipe.width)
        case "vgg_f":
            body = vgg.vgg_f(recipe.width)
        case "vgg_face":
            body = vgg.vgg_face(recipe.width)
    if weights:
        load_matconvnet(body, weights)
    return body


def build_network(recipe: NetworkRecipe, classes: int, *, pretrained: bool = False) -> Network:
    """Only a `pretrained` one reads the recipe's weights, or downloads timm's."""
    try:
        body = _body(recipe, pretrained=pretrained)
        dropout = _DROPOUT_BEFORE_THE_CLASSIFIER[recipe.architecture]
        network = Network(body, recipe.input, classes, dropout)
    except MienError:
        raise
    except Exception as error:  # the user's code, or a model hub, may raise anything
        raise MienError(
            f"network {recipe.name}: cannot be built and run ({first_line_of(error)});"
            " check its model, weights and input in the recipe"
        ) from error
    if recipe.architecture in _CLASSIFIER_STD:
        nn.init.normal_(network.classifier.weight, std=_CLASSIFIER_STD[recipe.architecture])
    return network.eval()


def load_network(recipe: NetworkRecipe, weights: Arrays) -> Network:
    """The network with weights that training has stored."""
    network = build_network(recipe, classes=len(weights["classifier.bias"]))
    network.load_state_dict(to_state(weights))
    return network
