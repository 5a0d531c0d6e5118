"""The camera correction's and the cascade's parts of a recipe. docs/recipes.md has each key."""

from typing import Literal

from pydantic import Field

from mien.common.strict_toml import Section


class CameraRecipe(Section):
    web_weight: float = Field(gt=0)
    room_weight: float = Field(default=0.5, ge=0)
    everyday_weight: float = Field(default=0.5, ge=0)
    everyday_emotions_weight: float = Field(default=0.1, ge=0)
    neutral_weight: float = Field(gt=0)
    neutral_credit: float = Field(default=0.0, ge=0, lt=1)
    penalty: float = Field(gt=0)


class CascadeRecipe(Section):
    rooms: int = Field(default=6, ge=0, le=60)
    miss_cost: float = Field(ge=1)
    max_missed_share: float = Field(ge=0, le=0.2)
    motion_weight: float = Field(ge=0)
    other_emotions_weight: float = Field(gt=0)
    surprise_weight: float = Field(gt=0)
    room_weight: float = Field(default=1.0, gt=0)
    everyday_weight: float = Field(default=1.0, gt=0)
    everyday_fear_weight: float = Field(default=0.3, gt=0)
    steepness: float = Field(default=1.0, gt=0, le=10)
    bias: float = Field(default=0.0, ge=-10, le=10)
    stranger_bias: float = Field(default=0.0, ge=-10, le=10)
    fitness: Literal["folds", "support_vectors"]
    particles: int = Field(ge=1, le=1000)
    iterations: int = Field(ge=1, le=10_000)
