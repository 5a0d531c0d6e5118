"""Teachers: large pre-trained networks, fine-tuned on the data set. No bundle holds one."""

import torch
from torch import nn

from mien.common.errors import MienError
from mien_export.common.messages import first_line_of
from mien_export.networks.network import Network
from mien_export.recipes.distillation import TeacherRecipe


def build_teacher(recipe: TeacherRecipe, crop_px: int, classes: int, seed: int) -> Network:
    """It takes the crop as it is and enlarges it itself, so that a GPU does that work."""
    import timm  # takes seconds

    torch.manual_seed(seed)
    view = recipe.network(crop_px).input
    try:
        model = timm.create_model(
            recipe.model,
            pretrained=True,
            pretrained_cfg_overlay={"file": str(recipe.weights)} if recipe.weights else None,
            in_chans=view.channels,
            num_classes=0,
            **recipe.model_arguments,
        )
        body = nn.Sequential(nn.Upsample(recipe.size_px, mode="bicubic"), model)
        return Network(body, view, classes, dropout=0.0).eval()
    except Exception as error:  # a model hub may raise anything
        raise MienError(
            f"distillation.teachers.{recipe.name}: cannot be built and run"
            f" ({first_line_of(error)}); check its model, model_arguments and size_px"
        ) from error
