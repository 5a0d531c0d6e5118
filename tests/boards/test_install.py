"""Installing on a running board, and a card's first boot."""

import subprocess
from urllib.request import urlopen

import pytest

from cards import AWKWARD_WIFI, fix_up_as_bookworms_initramfs_does, write_card, write_device_file
from mien.analysis.bundle import DEFAULT_BUNDLE
from support import mien, wait_until

SET_UP_WITHIN_S = 400
FIND_TRACES = "find /etc /opt /usr/local /var/lib /var/cache -iname '*mien*' -prune"


def test_a_running_board_installs_twice_and_uninstalls(board, world, write_kit):
    write_kit(board.home / "kit.pyz")
    changes = {"wifi": None, "ssh": None, "view": {"address": 8765}}
    write_device_file(board.home / "hall.toml", **world.settings | changes)
    board.boot()

    assert "needs a device file" in board.run("python3 /root/kit.pyz").stderr
    assert "is installed" in board.output("cd /root; python3 kit.pyz hall.toml")
    pid = board.service_property("MainPID")
    assert "is up to date" in board.output("cd /root; python3 kit.pyz hall.toml")
    assert board.service_property("MainPID") == pid

    assert board.output(f"stat -c %U /proc/{pid}") == "mien"
    assert board.run("runuser -u pi cat /etc/mien/mien.toml").returncode != 0
    wait_until(lambda: world.heard.payloads("alerts"))
    with urlopen("http://127.0.0.1:8765/") as page:  # of this test's own network
        assert b"Recalibrate" in page.read()
    report = board.run("mien doctor").stdout
    print(f"\n{report}{board.output('du -sm /opt/mien')}")
    passed = {line.split()[1] for line in report.splitlines() if line.startswith("ok")}
    assert passed >= {"service", "camera", "bundle", "broker", "disk"}

    board.output("systemctl kill --signal=STOP mien")
    wait_until(lambda: world.heard.texts("status")[-2:] == ["offline", "online"])
    log = board.output("journalctl -u mien")
    assert "Watchdog timeout" in log
    assert "hunter2" not in log + report

    board.output("mien uninstall")
    wait_until(lambda: world.heard.texts("status")[-1] == "offline")
    assert board.output(FIND_TRACES).split() == ["/etc/mien", "/var/lib/mien"]
    board.output("python3 /root/kit.pyz --uninstall --purge")
    assert board.output(FIND_TRACES) == ""
    assert "mien" not in board.output("cat /etc/passwd /etc/group")


def broker_with_a_client_certificate(folder):
    """The settings of a broker that is not there."""
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -keyout a.key -out a.pem"
    subprocess.run(make.split(), cwd=folder, check=True, capture_output=True)
    return {"broker": "mqtts://127.0.0.1:1", "cert_file": "a.pem", "key_file": "a.key"}


def first_boot(board, boot):
    """Where the kernel's command line runs a script, the board boots twice."""
    subprocess.run(["systemctl", "-q", "--root", board.root, "enable", "userconfig"], check=True)
    fix_up_as_bookworms_initramfs_does(boot)
    options = [word for word in (boot / "cmdline.txt").read_text().split() if "systemd." in word]
    if options:
        board.power_on(*options).wait()
    assert "systemd." not in (boot / "cmdline.txt").read_text()
    board.boot()


def status_once(boot, words):
    """Waits until the card's status holds those words."""
    wait_until(lambda: words in (boot / "mien-status.txt").read_text(), SET_UP_WITHIN_S)
    status = (boot / "mien-status.txt").read_text()
    print(f"\n{status}")
    return status


def assert_the_owner_gets_in(board, world, host_name):
    show = "nmcli --show-secrets --escape no -g 802-11-wireless{} connection show mien"
    assert board.output(show.format(".ssid")) == AWKWARD_WIFI["name"]
    assert board.output(show.format("-security.psk")) == AWKWARD_WIFI["password"]
    login = ["ssh", *world.ssh_options.split(), "pi@127.0.0.1", "sudo -n hostname"]
    assert subprocess.check_output(login, text=True).strip() == host_name
    assert board.output("passwd --status pi").split()[1] == "L"  # no password was set
    wait_until(lambda: board.run("systemctl is-active multi-user.target").returncode == 0)


@pytest.mark.parametrize(
    ("suite", "card", "host_name"),
    [
        ("bookworm", "bookworm", "hall"),
        ("bookworm", "bookworm-imager", "porch"),
        ("trixie", "trixie", "hall"),
    ],
)
def test_a_card_sets_itself_up_and_takes_a_corrected_file(
    board, world, write_kit, tmp_path, card, host_name
):
    boot = write_card(board.root / "boot/firmware", card)
    own_files = {path.name for path in boot.iterdir()} - {"firstrun.sh"}
    # A Pi camera cannot work here: there is no apt to fetch picamera2 from.
    mqtt = world.settings["mqtt"] | broker_with_a_client_certificate(tmp_path)
    faulty = {"source": "picamera:0", "mqtt": mqtt}
    device_file = write_device_file(tmp_path / "a.toml", **world.settings | faulty)
    kit = write_kit(tmp_path / "kit.pyz")
    assert mien("provision", boot, "--device-file", device_file, "--kit", kit).returncode == 0

    first_boot(board, boot)
    status = status_once(boot, "NOT WORKING")
    assert "needs the internet once" in status
    assert "broker cannot be reached" in status
    assert {path.name for path in boot.iterdir()} == own_files | {"mien-status.txt"}
    assert not any(b"hunter2" in path.read_bytes() for path in boot.iterdir())
    assert_the_owner_gets_in(board, world, host_name)
    if card == "trixie":
        assert "Valid" in board.output("cloud-init schema -c /boot/firmware/user-data")

    (boot / "mien-device.toml").write_text('devise = "door"')
    board.output("systemctl restart mien-setup")
    status_once(boot, "did you mean device?")

    board.cut_power()
    write_device_file(boot / "mien-device.toml", **world.settings | {"device": "door"})
    (boot / "mien-bundle.mien").write_bytes(DEFAULT_BUNDLE.read_bytes()[:9999])
    board.boot()
    assert "mien-bundle.mien.refused" in status_once(boot, "WORKING.")
    assert board.output("ls /etc/mien") == "mien.toml"
    assert not (boot / "mien-device.toml").exists()
    wait_until(lambda: world.heard.latest("summary").get("people") == 1)
    assert world.heard.latest("summary")["device"] == "door"
