"""The cascade's part of a recipe. docs/recipes.md explains each key."""

from typing import Literal

from pydantic import Field

from mien.common.strict_toml import Section


class CameraRecipe(Section):
    web_weight: float = Field(gt=0)
    neutral_weight: float = Field(gt=0)
    penalty: float = Field(gt=0)


class CascadeRecipe(Section):
    miss_cost: float = Field(ge=1)
    max_missed_share: float = Field(ge=0, le=0.2)
    motion_weight: float = Field(ge=0)
    other_emotions_weight: float = Field(gt=0)
    surprise_weight: float = Field(gt=0)
    fitness: Literal["folds", "support_vectors"]
    particles: int = Field(ge=1, le=1000)
    iterations: int = Field(ge=1, le=10_000)
