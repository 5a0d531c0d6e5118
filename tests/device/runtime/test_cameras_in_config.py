from argparse import Namespace
from pathlib import Path

import pytest

from mien.cli.settings import settings_from
from mien.common.errors import MienError

TWO_MORE = """
device = "hall"
source = "usb:0"
state_dir = "/srv/mien"
[camera]
rotate = 180
fps = 20
[analysis]
ignore = [[0.5, 0, 0.5, 1]]
[[cameras]]
device = "Front-Door"
source = "rtsp://me:hunter2@door/1"
camera.rotate = 90
[[cameras]]
device = "desk"
source = "http://desk:81/stream"
[cameras.analysis]
sensitivity = "high"
"""


def listed(*pairs):
    return "".join(f"[[cameras]]\ndevice = '{name}'\nsource = '{at}'\n" for name, at in pairs)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "mien.toml").write_text(text)
        return settings_from(Namespace(config=tmp_path / "mien.toml", **options))

    return read


def test_each_camera_has_the_files_keys_except_those_that_it_sets(read):
    hall, door, desk = read(TWO_MORE, broker="mqtt://hub").devices()
    assert [device.name for device in (hall, door, desk)] == ["hall", "Front-Door", "desk"]
    assert [device.camera.rotate for device in (hall, door, desk)] == [180, 90, 0]
    assert [len(device.analysis.ignore) for device in (hall, door, desk)] == [1, 0, 0]
    assert (door.camera.fps, door.mqtt.broker.host) == (20, "hub")
    assert (door.analysis.sensitivity, desk.analysis.sensitivity) == ("normal", "high")
    assert (hall.state_dir, desk.state_dir) == (Path("/srv/mien"), Path("/srv/mien/cameras/desk"))


def test_a_top_with_no_device_and_no_source_is_no_camera(read, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/mien")
    (only,) = read("camera.rotate = 180\n" + listed(("door", "usb:1"))).devices()
    assert only.camera.rotate == 180
    assert only.state_dir == Path("/var/lib/mien/cameras/door")


def test_the_options_choose_one_camera_or_take_the_place_of_all(read):
    assert read(TWO_MORE, device="desk").devices() == read(TWO_MORE).devices()[2:]
    assert str(read(TWO_MORE, source="usb:3").only_device().source) == "usb:3"
    with pytest.raises(MienError, match="want one of hall, Front-Door, desk"):
        read(TWO_MORE, device="dsek")
    with pytest.raises(MienError, match="add --device"):
        read(TWO_MORE).only_device()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[cameras.door]\nsource = 0", "cameras: begin each camera with a line [[cameras]]"),
        ("cameras = ['usb:0']", "cameras: begin each camera with a line [[cameras]]"),
        ("[[cameras]]\nsource = 0", "cameras[1].device: missing"),
        ("[[cameras]]\ndevice = 'a'", "cameras[1].source: missing"),
        (listed(("a", 0)) + "sorce = 1", "cameras[1].sorce: unknown key; did you mean source?"),
        (listed(("a", 0)) + "rotate = 90", "cameras[1].rotate: unknown key; put rotate under"),
        (listed(("a", 0), ("b", "ftp://me:hunter2@x")), "cameras[2].source: the address does not"),
        (listed(("a", 0), ("b", "http:/me:hunter2@x")), "cameras[2].source: the address"),
        (listed(("a", "10.0.0.5:81/stream?pwd=hunter2")), "or http://HOST:PORT/PATH"),
        (listed(("a", "cam.local:81/stream?pwd=hunter2")), "or http://HOST:PORT/PATH"),
        (listed(("a", "http://me:hunter2/@x")), "write / as %2F"),
        (listed(("a", 0), ("A", 1)), "two have the device name a"),
        (listed(("a", 0), ("b", "usb:0")), "two have the source usb:0"),
        ("device = 'hall'\n" + listed(("a", 1)), "auto could take another's camera"),
        (listed(*((f"c{number}", number) for number in range(17))), "more than 16"),
    ],
)
def test_a_mistake_is_named_with_its_key_and_no_password(read, text, message):
    with pytest.raises(MienError) as raised:
        read(text)
    assert message in str(raised.value)
    assert "hunter2" not in str(raised.value)
