"""From a network's recipe to the network, with or without the weights that it starts from."""

import pkgutil
import runpy
import sys
from pathlib import Path
from unittest.mock import patch

from torch import nn

from mien.common.errors import MienError
from mien_export.networks import vgg
from mien_export.networks.network import Network
from mien_export.networks.weights import load_matconvnet, load_state
from mien_export.recipes.network import NetworkRecipe

# Before the classifier, and the deviation of its first weights where the paper gives one.
_DROPOUT = {"vgg": 0.2, "vgg13": 0.5, "vgg_f": 0.5, "vgg_face": 0.0, "timm": 0.2, "own": 0.2}
_CLASSIFIER_STD = {"vgg13": 0.01, "vgg_face": 0.1}


def _timm_body(recipe: NetworkRecipe, pretrained: bool) -> nn.Module:
    import timm  # takes seconds

    body: nn.Module = timm.create_model(
        str(recipe.model),
        pretrained=pretrained,
        pretrained_cfg_overlay={"file": str(recipe.weights)} if recipe.weights else None,
        in_chans=recipe.input.channels,
        num_classes=0,
    )
    for stage in range(recipe.stages + 1, 5):
        body.set_submodule(f"layer{stage}", nn.Identity(), strict=True)
    return body


def _own_body(recipe: NetworkRecipe, weights: Path | None) -> nn.Module:
    """The user's model, less its last linear layer if that is what gives its output."""
    if file := recipe.model_file:
        with patch.object(sys, "path", [str(file.parent), *sys.path]):  # for its own imports
            make = runpy.run_path(str(file))[str(recipe.model)]
    else:
        make = pkgutil.resolve_name(str(recipe.model))
    model: nn.Module = make(**recipe.model_arguments)
    if weights:
        load_state(model, weights)
    called: list[str] = []
    hooks = [
        layer.register_forward_hook(lambda *_, name=name: called.append(name))
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear | nn.Conv2d)
    ]
    Network(model, recipe.input, classes=1, dropout=0)  # which runs it once
    for hook in hooks:
        hook.remove()
    if isinstance(model.get_submodule(called[-1]), nn.Linear):
        model.set_submodule(called[-1], nn.Identity())
    return model


def _body(recipe: NetworkRecipe, pretrained: bool) -> nn.Module:
    weights = recipe.weights if pretrained else None
    match recipe.architecture:
        case "timm":
            return _timm_body(recipe, pretrained)
        case "own":
            return _own_body(recipe, weights)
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


def build_network(recipe: NetworkRecipe, classes: int, pretrained: bool = False) -> Network:
    """Only a `pretrained` one reads the recipe's weights, or downloads timm's."""
    try:
        body = _body(recipe, pretrained)
        network = Network(body, recipe.input, classes, _DROPOUT[recipe.architecture])
    except MienError:
        raise
    except Exception as error:  # the user's code, or a model hub, may raise anything
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        raise MienError(
            f"network {recipe.name}: cannot be built and run ({cause});"
            " check its model, weights and input in the recipe"
        ) from error
    if std := _CLASSIFIER_STD.get(recipe.architecture):
        nn.init.normal_(network.classifier.weight, std=std)
    return network.eval()
