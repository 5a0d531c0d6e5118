"""Characters that come with pasted text. test_config.py has the other errors."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mien.common.errors import MienError
from mien.common.strict_toml import Section, read_toml, to_toml

PASTED = "\u00a0\u00ad\u2009\u200b\u200d\u200e\u202a\u202f\u2028\u2060\u3000\ufeff"


class Network(Section):
    name: str = ""
    aliases: list[str] = []  # noqa: RUF012


class File(Section):
    network: Network = Network()


def read(folder, text):
    path = folder / "file.toml"
    path.write_bytes(text.encode())
    return read_toml(path, File)


@pytest.mark.parametrize("character", PASTED, ids=ascii)
@pytest.mark.parametrize("line", ['name = "{}Home"', "name = 'My{}Home'", 'aliases = ["a", "b{}"]'])
def test_a_pasted_character_in_a_value_is_named_with_its_key(tmp_path, character, line):
    key = line.partition(" ")[0]
    with pytest.raises(MienError, match=rf"network\.{key}: .* U\+{ord(character):04X}") as refusal:
        read(tmp_path, "[network]\n" + line.format(character))
    assert "Home" not in str(refusal.value)


@pytest.mark.parametrize(
    "name", ["Zoë\u2019s café", "👨\u200d👩\u200d👧 ❤\ufe0f", "\u0645\u06cc\u200c\u0631"]
)
def test_names_in_any_script_are_kept(tmp_path, name):
    assert read(tmp_path, f'[network]\nname = "{name}"').network.name == name


def test_an_escape_is_taken_as_meant_and_a_comment_is_free(tmp_path):
    text = '[network]\nname = "My\\u00a0Home"  # pasted\u00a0words'
    assert read(tmp_path, text).network.name == "My\u00a0Home"


def test_the_name_of_a_file_that_exists_is_taken_as_meant(tmp_path):
    name = "Screen Recording at 9.41.00\u202fAM.mov"  # as macOS writes it
    (tmp_path / name).touch()
    assert read(tmp_path, f'[network]\nname = "{name}"').network.name == name


@given(st.text(st.sampled_from(PASTED + "a é\\\"'\n")))
def test_what_mien_writes_it_reads_back(tmp_path_factory, name):
    text = to_toml({"network": {"name": name}})
    assert read(tmp_path_factory.mktemp("toml"), text).network.name == name
