"""The files that a board acts on, judged by the programs that will read them."""

import configparser
import ctypes
import json
import subprocess

import jsonschema
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from cards import AWKWARD_WIFI, write_card, write_device_file
from mien.deploy.board.wifi import profile_of
from mien.deploy.device_file import Wifi
from mien.deploy.host.provision import provision
from support import ROOT

FIRMWARE = ROOT / "firmware_config"


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def cloud_init_schema(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cloud-init")
    output("apt-get", "download", "cloud-init", cwd=folder)
    output("dpkg-deb", "-x", *folder.glob("*.deb"), folder)
    (path,) = folder.rglob("schema-cloud-config-v1.json")
    return jsonschema.Draft4Validator(json.loads(path.read_text()))


@pytest.mark.parametrize("kind", ["trixie", "trixie-imager"])
def test_user_data_passes_cloud_inits_schema(tmp_path, bare_kit, cloud_init_schema, kind):
    boot = write_card(tmp_path / "boot", kind)
    provision(boot, write_device_file(tmp_path / "device.toml"), bare_kit)
    settings = yaml.safe_load((boot / "user-data").read_text())
    cloud_init_schema.validate(settings)
    assert not cloud_init_schema.is_valid(settings | {"bootcmd": settings["bootcmd"][-1][-1]})


def test_the_scripts_pass_shellcheck(tmp_path, bare_kit):
    boot = write_card(tmp_path / "boot", "bookworm-imager")
    provision(boot, write_device_file(tmp_path / "device.toml"), bare_kit)
    scripts = list(boot.glob("*.sh"))
    assert len(scripts) == 3
    assert output("shellcheck", *scripts, ROOT / ".ci/run") == ""


@pytest.mark.parametrize("name", ["mien.service", "mien-setup.service"])
def test_the_units_pass_systemd_analyze(tmp_path, name):
    # It wants each program to exist, and the first boot installs this one.
    text = (FIRMWARE / name).read_text()
    (tmp_path / name).write_text(text.replace("/usr/local/sbin/mien-setup", "/bin/true"))
    assert output("systemd-analyze", "verify", "--recursive-errors=no", tmp_path / name) == ""


def test_stopping_the_service_signals_mien_alone():
    """By default gst-launch would get SIGTERM too, and die with a Jetson's sensor still held."""
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(FIRMWARE / "mien.service")
    assert unit["Service"].get("KillMode") == "mixed"


def test_the_service_is_hardened():
    command = ("systemd-analyze", "security", "--offline=true", "--threshold=35")
    assert "Overall exposure" in output(*command, FIRMWARE / "mien.service")


def as_networkmanager_reads(profile):
    """The network's name and password, from NetworkManager's own library."""
    libnm = ctypes.CDLL("libnm.so.0")

    def call(name, *arguments):
        getattr(libnm, name).restype = ctypes.c_void_p
        return ctypes.c_void_p(getattr(libnm, name)(*arguments))

    keyfile = call("g_key_file_new")
    length = ctypes.c_size_t()
    assert libnm.g_key_file_load_from_data(keyfile, profile, ctypes.c_size_t(len(profile)), 0, None)
    connection = call("nm_keyfile_read", keyfile, b"/", 0, None, None, None)
    assert libnm.nm_connection_verify(connection, None)
    wireless = call("nm_connection_get_setting_wireless", connection)
    ssid = call("nm_setting_wireless_get_ssid", wireless)
    name = ctypes.string_at(call("g_bytes_get_data", ssid, ctypes.byref(length)), length.value)
    security = call("nm_connection_get_setting_wireless_security", connection)
    if not security:
        return name.decode(), ""
    password = ctypes.string_at(call("nm_setting_wireless_security_get_psk", security))
    return name.decode(), password.decode()


AWKWARD = st.sampled_from(" \"'`$\\;#=[]{}%,ésn1\u00a0")


@example(AWKWARD_WIFI["name"], AWKWARD_WIFI["password"])
@example("1;2;3;", "")
@example("咖啡 ☕", "0f" * 32)
@given(st.text(AWKWARD, min_size=1, max_size=16), st.text(AWKWARD, min_size=8, max_size=30))
def test_a_wifi_name_and_password_arrive_unchanged(name, password):
    profile = profile_of(Wifi(name=name, password=password, country="GB"))
    assert as_networkmanager_reads(profile.encode()) == (name, password)
