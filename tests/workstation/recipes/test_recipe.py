import pytest

from mien_export.packing.trained import SHIPPED
from mien_export.recipes.recipe import read_recipe


def extending_default(tmp_path, text):
    (tmp_path / "mine.toml").write_text(f'extends = "default"\n{text}')
    return read_recipe(str(tmp_path / "mine.toml"))[1]


@pytest.mark.parametrize(
    ("text", "trained", "distilled"),
    [
        ("", ["vgg", "resnet", "vgg_dense"], ["vgg", "resnet"]),
        ('features.parts = ["VGG"]', ["vgg", "vgg_dense"], ["vgg"]),
        ('data.kind = "folder"', ["vgg", "resnet", "vgg_dense"], []),
        ("networks.vgg.control = false", ["vgg", "resnet"], ["vgg", "resnet"]),
        ('features.parts = ["vgg"]\ndistillation.use = false', ["vgg", "vgg_dense"], []),
        (
            'features.parts = ["own"]\nnetworks.own = { architecture = "timm", model = "x" }',
            ["own"],
            [],
        ),
    ],
)
def test_what_is_trained_and_what_is_distilled(tmp_path, text, trained, distilled):
    recipe = extending_default(tmp_path, text)
    assert [network.name for network in recipe.trained_networks] == trained
    assert list(recipe.students) == distilled


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("networks.vgg.embedding = 128", "holds no training of the recipe mine"),
        ("bank.code_bytes = 7", "must divide features.dimensions"),
        ("bank.list = 9", "bank.list: unknown key; did you mean lists?"),
        ("networks.vgg.block = [[8]]", "networks.vgg.block: unknown key; did you mean blocks?"),
        ('networks.vgg.phases = [{ kind = "sparse", epochs = 1 }]', "give a sparsity"),
        ('features.parts = ["vg"]', "no 'vg'; there are"),
        ('distillation.teachers = ["vg"]', "distillation.teachers: want a section for each"),
        ("distillation.teachers.dino.size = 1", "dino.size: unknown key"),
        ("distillation.students.vgg.rate = 1", "distillation.students.vgg.rate: unknown key"),
        ("distillation.labels_share = 0.9", "holds no training of the recipe mine"),
        ("networks.vgg.start_distilled = true", "start_distilled needs start_from"),
    ],
)
def test_a_wrong_recipe_gets_one_line(workstation, line, words):
    recipe = f'extends = "default"\n{line}'
    (logged,) = workstation("export", "--trained", SHIPPED, recipe=recipe, status=1).splitlines()
    assert words in logged


def test_recipes_that_extend_each_other_are_refused(workstation):
    assert "goes in a circle" in workstation("export", recipe='extends = "mine.toml"', status=1)
