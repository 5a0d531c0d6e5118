import pytest

from mien.learning.migration import migrations_to
from mien_export.packing.released import RELEASED_RECIPES
from mien_export.packing.trained import SHIPPED, read_trained
from mien_export.recipes.recipe import read_recipe


@pytest.mark.parametrize("name", RELEASED_RECIPES)
def test_each_released_recipe_has_a_migration_to_its_committed_weights(name):
    _, recipe = read_recipe(name)
    projection = read_trained(recipe, name, SHIPPED).projection
    recipes = [migration.recipe for migration in migrations_to(projection)]
    assert recipes == [name], "run `python -m mien_export.assets.lesson_migrations DATA`"
