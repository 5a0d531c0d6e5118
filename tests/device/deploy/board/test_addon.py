import json
import re
import threading

import pytest
import yaml

import mien
from home_supervisor import TOKEN, supervisor
from mien.common.errors import MienError
from mien.deploy.board import addon
from mien.mqtt.config import MqttConfig
from support import ROOT

FOLDER = ROOT / "firmware_config/addon"
HALL = {"device": "hall", "source": "rtsp://me:hunter2@hall/1", "rotate": "180"}
SERVICE = {"host": "core-mosquitto", "port": 1883, "username": "addons", "password": "hunter2"}


@pytest.fixture
def read(tmp_path):
    def read(cameras, toml=None):
        (tmp_path / "options.json").write_text(json.dumps({"cameras": cameras}))
        if toml:
            (tmp_path / "mien.toml").write_text(toml)
        return addon.read_settings(tmp_path / "options.json", tmp_path / "mien.toml")

    return read


def test_the_manifest_agrees_with_the_program_and_the_image():
    manifest = yaml.safe_load((FOLDER / "config.yaml").read_text())
    assert manifest["version"] == mien.__version__
    assert f":{manifest['ingress_port']}" in (FOLDER / "Dockerfile.tail").read_text()
    words = yaml.safe_load((FOLDER / "translations/en.yaml").read_text())["configuration"]
    (keys,) = manifest["schema"]["cameras"]
    assert keys.keys() == words["cameras"]["fields"].keys() == HALL.keys()


def test_the_image_is_built_from_every_file_that_the_wheel_needs():
    rules = (ROOT / "firmware_config/container/Dockerfile.dockerignore").read_text().split()
    included = re.findall(r'^"(.+)" = "mien/', (ROOT / "pyproject.toml").read_text(), re.MULTILINE)
    assert included
    assert {f"!{path}" for path in included} <= set(rules)


def test_the_options_cameras_take_the_config_files_settings(read):
    toml = "[camera]\nflip = 'horizontal'\n[[cameras]]\ndevice = 'desk'\nsource = 0"
    desk, hall = read([HALL], toml).devices()
    assert (desk.name, hall.name) == ("desk", "hall")
    assert (hall.camera.rotate, hall.camera.flip) == (180, "horizontal")


@pytest.mark.parametrize(
    ("cameras", "toml", "words"),
    [
        ([], None, "add one under the add-on's Configuration"),
        ([HALL | {"source": "rtsp:/me:hunter2@x"}], "#", "options: cameras[1].source: the address"),
        ([HALL, HALL], None, "options: cameras: two have the device name hall"),
        ([HALL], "[mqtt]\nbrokr = 1", "mien.toml: mqtt.brokr"),
    ],
)
def test_a_mistake_is_named_where_it_was_made(read, cameras, toml, words):
    with pytest.raises(MienError, match=re.escape(words)) as raised:
        read(cameras, toml)
    assert "hunter2" not in str(raised.value)


def test_a_broker_that_is_still_starting_is_waited_for(monkeypatch):
    monkeypatch.setenv("SUPERVISOR_TOKEN", TOKEN)
    monkeypatch.setattr(addon, "ASK_EVERY_S", 0.02)
    services = {}
    with supervisor(services) as url:
        threading.Timer(0.1, services.update, [{"mqtt": SERVICE}]).start()
        mqtt = addon.with_supervisors_broker(MqttConfig(state=False), url)
    assert str(mqtt.broker) == "mqtt://core-mosquitto:1883"
    assert (mqtt.username, mqtt.password, mqtt.state) == ("addons", "hunter2", False)


def test_with_no_broker_the_remedy_is_named_and_ones_own_needs_none(monkeypatch):
    monkeypatch.setenv("SUPERVISOR_TOKEN", TOKEN)
    monkeypatch.setattr(addon, "BROKER_WITHIN_S", 0)
    own = MqttConfig(broker="mqtt://hub")
    with supervisor({}) as url:
        assert addon.with_supervisors_broker(own, url) == own
        with pytest.raises(MienError, match="start the Mosquitto broker add-on"):
            addon.with_supervisors_broker(MqttConfig(), url)
