import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cards import SSH_KEY, write_device_file
from mien.common.errors import MienError
from mien.common.strict_toml import read_toml
from mien.deploy.device_file import read_device_file
from mien.deploy.layout import firmware_file
from mien.runtime.config import Config

BROKER = '[mqtt]\nbroker = "mqtt://hub"\n'
WIFI = '[wifi]\nname = "home"\npassword = "hunter2hunter2"\ncountry = "GB"\n'


def read(folder, text):
    (folder / "device.toml").write_bytes(text.encode())
    return read_device_file(folder / "device.toml").settings


def test_the_example_is_valid_and_holds_no_password(tmp_path):
    example = firmware_file("mien-device.example.toml").read_text()
    settings = read(tmp_path, example)
    assert (settings.wifi, settings.ssh, settings.mqtt.password) == (None, None, None)
    filled = re.sub(r"^# (\w+ = |\[)", r"\1", example, flags=re.MULTILINE)
    filled = filled.replace('token = ""', f'token = "{"a" * 16}"')
    settings = read(tmp_path, filled.replace('key = ""', f'key = "{SSH_KEY}"'))
    assert settings.wifi.model_fields_set == set(type(settings.wifi).model_fields)


def test_a_device_file_as_people_type_it_means_the_same(tmp_path):
    plain = f'{BROKER}{WIFI}[ssh]\nkey = "{SSH_KEY}"\n'
    typed = f'{BROKER}{WIFI}[SSH]\nKey = """\n  {SSH_KEY}  Zoë at home\n\n"""\n'
    typed = typed.replace("[wifi]", "[WiFi]").replace('"GB"', '" uk"').replace("\n", "\r\n")
    assert read(tmp_path, "\ufeff" + typed) == read(tmp_path, plain)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WIFI, "mqtt.broker: missing"),
        ('source = "a.mp4"\n' + BROKER, "source: want auto"),
        ('state_dir = "/a"\n' + BROKER, "state_dir: the service has its own"),
        (BROKER + 'password = "hunter2"', "set mqtt.username too"),
        (BROKER + 'ca_file = "absent.pem"', "mqtt.ca_file: there is no PEM file"),
        (BROKER.replace("t:", "ts:") + 'ca_file = "device.toml"', "mqtt.ca_file: cannot be loaded"),
        (BROKER + WIFI.replace("hunter2hunter2", "hunter2"), "wifi.password: want 8 to 63"),
        (BROKER + WIFI.replace("2h", r"2\nh"), "for a backslash, use single quotes"),
        (BROKER + WIFI.replace("home", r"house\top"), "wifi.name: holds a control character"),
        (BROKER + WIFI.replace('"hunter2hunter2"', "12345678"), "wifi.password: want text in"),
        (BROKER + WIFI.replace("home", "é" * 17), "wifi.name: a network's name is 1 to 32 bytes"),
        (BROKER + WIFI.replace('"GB"', '"Germany"'), "wifi.country: want the two letters"),
        (BROKER + WIFI.replace('country = "GB"', ""), "wifi.country: missing"),
        (BROKER + WIFI.replace("name", "ssid"), "wifi.ssid: unknown key; the keys here are name,"),
        *(
            (f'{BROKER}[ssh]\nkey = "{key}"', "ssh.key: want the whole line of a public key")
            for key in ("", SSH_KEY[:-4], "~/.ssh/id.pub", f"command=x {SSH_KEY}", "hunter2 é")
        ),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_an_error_names_the_key_and_no_secret(tmp_path, text, message):
    with pytest.raises(MienError, match=re.escape(message)) as refusal:
        read(tmp_path, text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("invisible", "\u00a0\u202f\u200b\u00ad\u200e\u2060\ufeff", ids=ascii)
@pytest.mark.parametrize(
    ("key", "line"),
    [
        ("wifi.name", 'name = "home'),
        ("wifi.password", 'password = "hunter2'),
        ("mqtt.username", 'username = "m'),
    ],
)
def test_a_pasted_character_that_cannot_be_seen_is_named(tmp_path, key, line, invisible):
    text = f'{BROKER}username = "me"\n{WIFI}'.replace(line, line + invisible)
    with pytest.raises(MienError, match=rf"{key}: .*U\+{ord(invisible):04X}") as refusal:
        read(tmp_path, text)
    assert "hunter2" not in str(refusal.value)


def test_a_name_that_really_holds_one_is_written_as_an_escape_and_reaches_the_board(tmp_path):
    read(tmp_path, BROKER + WIFI.replace("home", r"at\u00a0home"))
    on_card = read_device_file(tmp_path / "device.toml").as_files("card.toml", without=set())
    assert read(tmp_path, on_card["card.toml"].decode()).wifi.name == "at\u00a0home"


@given(st.text(min_size=1))
def test_a_brokers_password_reaches_the_service_unchanged(tmp_path_factory, password):
    folder = tmp_path_factory.mktemp("device")
    mqtt = {"broker": "mqtt://hub", "username": "me", "password": password}
    device = read_device_file(write_device_file(folder / "device.toml", mqtt=mqtt))
    (folder / "mien.toml").write_bytes(device.as_files("a", without={"wifi", "ssh"})["a"])
    assert read_toml(folder / "mien.toml", Config).mqtt.password == password
