import re
import shutil
from pathlib import Path

import pytest

from mien.analysis.bundle import DEFAULT_BUNDLE
from mien.capture.source import LocalCamera, parse_source
from mien.common.errors import MienError
from mien.common.strict_toml import read_toml
from mien.mqtt.connection import Connector
from mien.runtime.config import Config
from support import ROOT, json_lines, mien

RULE = '[[rules]]\nname = "sad"\nexpression = "sadness"\nfor_s = 60\n'
PLAIN = 'device = "hall"\nsource = 0\n[mqtt]\nbroker = "mqtt://hub"\nstate_interval_s = 2\n'


def read(folder, text):
    path = folder / "ré glage 設定.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_toml(path, Config)


def test_the_example_holds_every_key_and_the_defaults(tmp_path):
    example = (ROOT / "firmware_config/mien.example.toml").read_text()
    assert read(tmp_path, example) == Config()
    filled = re.sub(r"^# (\w+ = )", r"\1", example, flags=re.MULTILINE)
    filled = re.sub(r"^# (\[\S+\])$", r"\1", filled, flags=re.MULTILINE)
    everything = read(tmp_path, filled.replace('token = ""', f'token = "{"a" * 16}"'))
    sections = ("camera", "analysis", "history", "mqtt", "view", "metrics")
    for section in (everything, *(getattr(everything, name) for name in sections)):
        assert section.model_fields_set == set(type(section).model_fields)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("[mqtt]", "\n\n[MQTT]").replace("device", "Device"),
        PLAIN.replace("state_interval_s", "state-interval-s"),
        PLAIN.replace("mqtt://hub", " MQTT://Hub:1883/ ").replace("0\n", '"USB:0"\n'),
    ],
)
def test_a_config_as_people_type_it_means_the_same(tmp_path, text):
    assert read(tmp_path, text) == read(tmp_path, PLAIN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[mqtt]\nbrokr = 1", "mqtt.brokr: unknown key; did you mean broker?"),
        ("broker = 1", "broker: unknown key; put broker under [mqtt]"),
        ("[mqtt]\ndevice = 1", "mqtt.device: unknown key; put device at the top"),
        ("[camera]\nzoom = 1", "camera.zoom: unknown key; the keys here are width, height, fps"),
        ('[camera]\nwidth = "640"', "camera.width: want a whole number, without quotes"),
        ("[camera]\nfps = 0", "camera.fps: must be greater than or equal to 1"),
        ("[camera]\nfps = nan", "camera.fps: must be"),
        ("[camera]\nrotate = 45", "camera.rotate: must be 0, 90, 180 or 270"),
        ("[camera]\nflip = true", "camera.flip: must be 'none', 'horizontal' or 'vertical'"),
        (
            'timezone = "new york"',
            'timezone: unknown; want a region and a city, such as "America/N',
        ),
        ("quiet_hours = [22, 7]", "quiet_hours: want two times of day"),
        ("[history]\nkeep_days = 0", "to keep nothing, set enabled = false"),
        ("[mqtt]\ncommands = false", "mqtt.commands: want a list"),
        ('[mqtt]\ncommands = ["pause", "snoze"]', "mqtt.commands[2]: must be 'pause'"),
        ('[rules]\nname = "a"', "rules: want a list; write each entry under [[rules]]"),
        (RULE + "[[rules]]\nfor = 1", "rules[2].for: unknown key; did you mean for_s?"),
        (RULE + RULE, "rules: two have the name sad"),
        ("mqtt = 1", "mqtt: want a section"),
        ('device = "a/b"', "device: a device's name is"),
        ('device = "a"\nDevice = "b"', "device: given twice"),
        ('bundle = ""', "bundle: want a path"),
        ('[mqtt]\nbroker = "hub"', "mqtt.broker: the address does not begin with mqtt or mqtts"),
        ("[mqtt]\npassword = 73519", "mqtt.password: want text in quotes"),
        ('device =\u00a0"hall"', "invisible character U+00A0"),
        ("# a\u00a0b\ndevice = hall", "in straight quotes"),
        ('device = "a"\rsource = 0', "bare carriage return"),
        ('[mqtt]\npassword = "73519\u200b"', "mqtt.password: holds the invisible character U+200B"),
        ('state_dir = "my\u00a0state"', "state_dir: holds the invisible character U+00A0"),
        (r'state_dir = "C:\temp\new"', "state_dir: put a path that has backslashes in single"),
        ('```toml\ndevice = "a"\n```', "remove the lines of backticks"),
        ("\ndevice = hall", "line 2"),
        ("# é".encode("cp1252"), "save it as UTF-8"),
        ("a = " + "[" * 5000, "nested"),
        ("#" * 70_000, "larger than 64 KB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_error_names_the_key_and_the_remedy(tmp_path, text, message):
    with pytest.raises(MienError, match=re.escape(message)) as refusal:
        read(tmp_path, text)
    assert "73519" not in str(refusal.value)


def test_paths_count_from_the_config_file(tmp_path):
    config = read(tmp_path, 'source = "a.mp4"\nbundle = "b.mien"\n[mqtt]\nca_file = "/ca.pem"')
    assert (config.source, config.bundle) == (tmp_path / "a.mp4", tmp_path / "b.mien")
    assert config.mqtt.ca_file == Path("/ca.pem")


@pytest.mark.parametrize(
    ("mqtt", "message"),
    [
        ('broker = "mqtt://hub"\nca_file = "ca.pem"', "begin it with mqtts://"),
        ('broker = "mqtts://hub"\nca_file = "absent.pem"', "mqtt.ca_file: cannot be loaded"),
        ('broker = "mqtts://hub"\nkey_file = "key.pem"', "set mqtt.cert_file too"),
        ('broker = "mqtt://hub"\npassword = "x"', "set mqtt.username too"),
    ],
)
def test_settings_that_belong_together_are_checked_before_connecting(tmp_path, mqtt, message):
    with pytest.raises(MienError, match=message):
        Connector(read(tmp_path, f"[mqtt]\n{mqtt}").mqtt)


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("auto", LocalCamera("auto")),
        ("2", LocalCamera("usb", 2)),
        ("/dev/video1", LocalCamera("usb", 1)),
        ("picamera:1", LocalCamera("picamera", 1)),
        ("CSI:1", LocalCamera("csi", 1)),
        ("0.mp4", Path("0.mp4")),
    ],
)
def test_sources(text, source):
    assert parse_source(text) == source


@pytest.mark.parametrize("text", ["", "usb:x", "csi:x", "rtsp://", "rtsp:/cam", "ftp://cam/a"])
def test_malformed_sources(text):
    with pytest.raises(MienError):
        parse_source(text)


def test_a_bundle_and_a_config_load_from_any_folder(tmp_path, story):
    folder = tmp_path / "modèle 模型"
    folder.mkdir()
    shutil.copy(DEFAULT_BUNDLE, folder / "à 一.mien")
    shutil.copy(story, folder / "vidéo 二.mp4")
    (folder / "ré glage.toml").write_bytes('bundle = "à 一.mien"\nsource = "vidéo 二.mp4"'.encode())
    run = mien("run", "--config", folder / "ré glage.toml", "--fast")
    assert [event["event"] for event in json_lines(run.stdout)] == ["start", "end"]
