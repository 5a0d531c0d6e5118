"""The real installer, first boot and updates, under real systemd, on the host's own processor.

What only Raspberry Pi OS has is stood in for: its boot partition, its first user and the wizard
that holds up a boot until a user is named.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import zipfile
from urllib.request import urlopen

import pytest

from cards import (
    AWKWARD_WIFI,
    fix_up_as_bookworms_initramfs_does,
    write_card,
    write_device_file,
)
from debian import Board, debian_root, loopback_only
from mien.analysis.bundle import DEFAULT_BUNDLE
from mien.capture.source import SAMPLE_CLIP
from mien.deploy.host.kit import pack_kit
from mien.deploy.host.wheelhouse import download_wheels, package_files
from support import ROOT, listening, mien, wait_until, with_other_features

# No pip and no python3-venv: JetPack has neither.
COMMON = ["systemd-sysv", "dbus", "python3", "sudo", "openssh-server", "network-manager"]
PACKAGES = {"bookworm": COMMON, "trixie": [*COMMON, "cloud-init"]}
AS_ON_A_PI = {
    "etc/hostname": "raspberrypi\n",
    "etc/hosts": "127.0.0.1 localhost\n127.0.1.1 raspberrypi\n",
    "etc/cloud/cloud.cfg.d/99_pi.cfg": "datasource_list: [NoCloud, None]\nusers: []\n"
    "datasource: {NoCloud: {seedfrom: 'file:///boot/firmware/'}}\nnetwork: {config: disabled}\n",
    "etc/systemd/system/userconfig.service": "[Service]\nType=oneshot\nExecStart=sleep infinity\n"
    "[Install]\nWantedBy=multi-user.target\n",
}
SLOW_S = 400


@pytest.fixture(scope="module")
def roots():
    return {suite: debian_root(suite, PACKAGES[suite], "--variant=apt") for suite in PACKAGES}


@pytest.fixture(scope="module")
def write_kit(tmp_path_factory):
    folder, machine = tmp_path_factory.mktemp("wheels"), platform.machine()
    wheels = {
        python: {path.name: path.read_bytes() for path in download_wheels(python, machine, folder)}
        for python in ("3.11", "3.13")
    }

    def write_kit(path, file="mien/loop.py", old=b"", new=b""):
        package = package_files()
        assert old in package[file]
        package[file] = package[file].replace(old, new, 1)
        path.write_bytes(pack_kit(package, wheels, machine))
        return path

    return write_kit


@pytest.fixture
def make_board(roots, write_kit, start, tmp_path):
    boards = []

    def make_board(suite):
        root = tmp_path / "root"
        subprocess.run(["cp", "-a", roots[suite], root], check=True)
        for name, text in AS_ON_A_PI.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        subprocess.run(
            ["chroot", root, "useradd", "-m", "-s", "/usr/sbin/nologin", "pi"], check=True
        )
        subprocess.run(["systemctl", "-q", "--root", root, "disable", "ssh"], check=True)
        boards.append(Board(root, start))
        return boards[-1]

    with loopback_only():
        yield make_board
        for board in boards:
            board.cut_power()
            shutil.rmtree(board.root)


@pytest.fixture
def world(make_board, mosquitto, rtsp_camera, port, tmp_path):
    """A broker, a camera and an SSH key. Gives what is heard, and the device file's settings."""
    launch, source = rtsp_camera
    mosquitto()
    launch(SAMPLE_CLIP)
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True
    )
    mqtt = {"broker": f"mqtt://127.0.0.1:{port}", "username": "me", "password": "hunter2"}
    with listening(mqtt["broker"]) as heard:
        yield (
            heard,
            {"source": source, "mqtt": mqtt, "ssh": {"key": (tmp_path / "key.pub").read_text()}},
        )


def ssh_options(folder):
    return (
        f"-F /dev/null -i {folder}/key -o BatchMode=yes -o StrictHostKeyChecking=accept-new"
        f" -o UserKnownHostsFile={folder}/known"
    )


def running_release(board):
    """The path of the program and the hash of the bundle that the service is running now."""
    line = "cat /proc/$(systemctl show --value -p MainPID mien)/cmdline"
    show = "systemctl show -p SubState -p StatusText mien"
    wait_until(lambda: all(map(board.output(show).count, ("=running", "is connected"))))
    python, *_, bundle, _ = board.output(line).split("\0")
    return python, board.output(f"sha256sum {bundle}").split()[0]


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def expressions(state):
    return [face["expression"] for face in state.get("faces", []) if face["expression"]]


def other_bundle(path):
    shutil.copy(DEFAULT_BUNDLE, path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = b"the same models, in a file with another hash"
    return path


def test_a_running_board_installs_twice_and_uninstalls(make_board, world, write_kit):
    board, (heard, settings) = make_board("bookworm"), world
    write_kit(board.root / "root/kit.pyz")
    write_device_file(
        board.root / "root/hall.toml",
        **settings | {"wifi": None, "ssh": None, "view": {"address": 8765}},
    )
    board.boot()
    listing = (
        "find /etc /opt /usr/local /var/lib /var/cache -iname '*mien*' -prune;"
        " grep mien /etc/passwd /etc/group; true"
    )
    assert "needs a device file" in board.run("python3 /root/kit.pyz").stderr
    assert "is installed" in board.output("cd /root; python3 kit.pyz hall.toml")
    process = board.output("systemctl show -p MainPID mien")
    assert "is up to date" in board.output("cd /root; python3 kit.pyz hall.toml")
    assert board.output("systemctl show -p MainPID mien") == process
    assert board.output(f"stat -c %U /proc/{process.partition('=')[2]}") == "mien"
    assert board.run("runuser -u pi cat /etc/mien/mien.toml").returncode != 0
    wait_until(lambda: heard.payloads("alerts"))
    with urlopen("http://127.0.0.1:8765/") as page:  # of this test's own network
        assert b"Recalibrate" in page.read()
    report = board.run("mien doctor").stdout
    print(f"\n{report}")
    assert {line.split()[1] for line in report.splitlines() if line.startswith("ok")} >= {
        *("service", "camera", "bundle", "broker", "disk")
    }
    board.output("systemctl kill --signal=STOP mien")
    wait_until(lambda: heard.texts("status")[-2:] == ["offline", "online"])
    log = board.output("journalctl -u mien")
    assert "Watchdog timeout" in log
    assert "hunter2" not in log + report
    board.output("mien uninstall")
    wait_until(lambda: heard.texts("status")[-1] == "offline")
    assert [n for n in board.output(listing).split() if ":" not in n] == [
        "/etc/mien",
        "/var/lib/mien",
    ]
    board.output("python3 /root/kit.pyz --uninstall --purge")
    assert board.output(listing) == ""


def test_updates_come_up_or_fall_back(make_board, world, write_kit, start, tmp_path):
    board, (heard, settings) = make_board("bookworm"), world
    home = board.root / "root"
    write_kit(home / "kit.pyz")
    write_device_file(home / "hall.toml", **settings | {"wifi": None})
    board.boot()
    board.output("cd /root; python3 kit.pyz hall.toml")
    first_program, _ = running_release(board)

    bundle = other_bundle(home / "new.mien")
    update = start(*board.command("mien update /root/new.mien"))
    wait_until(lambda: board.run("test -f /run/mien-trial").returncode == 0)
    assert running_release(board) == (first_program, sha256(bundle))
    board.cut_power()
    assert update.wait() != 0
    board.boot()
    assert running_release(board) == (first_program, sha256(DEFAULT_BUNDLE))
    board.output("mien update /root/new.mien")
    good = running_release(board)
    assert good == (first_program, sha256(bundle))

    shutil.copy(SAMPLE_CLIP, home)
    board.output("mien learn contempt /root/sample.mp4")
    wait_until(lambda: "contempt" in [e["label"] for e in expressions(heard.latest("state"))])
    with_other_features(home / "other.mien")
    assert "--strand-examples" in board.run("mien update /root/other.mien").stderr
    assert running_release(board) == good

    step = b"self._report()\n"
    for words, file, old, new in [
        ("self-test", "mien/pipeline.py", b"faces.append(face)", b"pass"),
        ("did not stay up", "mien/loop.py", step, b"assert self._feed.now_s() < 8\n"),
        ("does worse", "mien/mqtt/link.py", b"self._address.port,", b"1,"),
    ]:
        write_kit(home / "bad.pyz", file, old, new)
        refused = board.run("mien update /root/bad.pyz")
        assert (refused.returncode, words in refused.stderr) == (1, True), refused.stderr
        assert running_release(board) == good

    def play(file):
        # Three names for the one board.
        (tmp_path / "hosts").write_text("".join(f"{n} ansible_host=127.0.0.1\n" for n in "abc"))
        playbook = [
            "ansible-playbook",
            "-i",
            "hosts",
            "-u",
            "pi",
            ROOT / "firmware_config/update.yml",
        ]
        return subprocess.run(
            [*playbook, "-e", f"file={file.name}", "--ssh-common-args", ssh_options(tmp_path)],
            **{"cwd": tmp_path, "capture_output": True, "text": True, "stdin": subprocess.DEVNULL},
            env=os.environ
            | {
                "PWD": str(tmp_path),
                "HOME": str(tmp_path),
                "LC_ALL": "C.UTF-8",
                "ANSIBLE_SSH_ARGS": "",
            },
        )

    (cut := tmp_path / "cut.mien").write_bytes(bundle.read_bytes()[:9999])
    stopped = play(cut)
    assert "not a bundle" in stopped.stdout, stopped.stdout + stopped.stderr
    assert (stopped.returncode, "[b]" in stopped.stdout) == (2, False)
    done = play(write_kit(tmp_path / "new.pyz", old=step, new=b"self._report()  # newer\n"))
    assert (done.returncode, "[c]" in done.stdout) == (0, True), done.stdout
    board.cut_power()
    board.boot()
    program, bundle_sha256 = running_release(board)
    assert (program != first_program, bundle_sha256) == (True, sha256(bundle))
    assert len(board.output("ls -d /opt/mien/*s/* /opt/mien/incoming* 2>&-; true").split()) == 2
    assert "does not fit" not in board.output("mien learn --list")
    board.output("mien update --strand-examples /root/other.mien")
    assert "does not fit" in board.output("mien learn --list")


@pytest.mark.parametrize("card", ["bookworm", "bookworm-imager", "trixie"])
def test_a_card_sets_itself_up_and_takes_a_corrected_file(
    make_board, world, write_kit, tmp_path, card
):
    board, (heard, settings) = make_board(card.partition("-")[0]), world
    subprocess.run(["systemctl", "-q", "--root", board.root, "enable", "userconfig"], check=True)
    boot = write_card(board.root / "boot/firmware", card)
    own_files = {path.name for path in boot.iterdir()} - {"firstrun.sh"}
    # With a Pi camera, which cannot work here: there is no apt to fetch picamera2 from.
    first = settings | {"source": "picamera:0"}
    if with_tls := card == "bookworm-imager":
        make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -keyout a.key -out a.pem"
        subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
        first["mqtt"] = {"broker": "mqtts://127.0.0.1:1", "cert_file": "a.pem", "key_file": "a.key"}
    device_file = write_device_file(tmp_path / "a.toml", **first)
    kit = write_kit(tmp_path / "kit.pyz")
    assert mien("provision", boot, "--device-file", device_file, "--kit", kit).returncode == 0
    fix_up_as_bookworms_initramfs_does(boot)
    if options := [o for o in (boot / "cmdline.txt").read_text().split() if "systemd." in o]:
        board.power_on(*options).wait()
    assert "systemd." not in (boot / "cmdline.txt").read_text()
    board.boot()
    status = (boot / "mien-status.txt").read_text
    wait_until(lambda: status().startswith("NOT WORKING"), SLOW_S)
    print(f"\n{status()}")
    assert "needs the internet once" in status()
    assert ("broker cannot be reached" if with_tls else "broker is connected") in status()
    assert {path.name for path in boot.iterdir()} == own_files | {"mien-status.txt"}
    assert not [path for path in boot.iterdir() if b"hunter2" in path.read_bytes()]
    show = "nmcli --show-secrets --escape no -g 802-11-wireless{} connection show mien"
    assert board.output(show.format(".ssid")) == AWKWARD_WIFI["name"]
    assert board.output(show.format("-security.psk")) == AWKWARD_WIFI["password"]
    login = ["ssh", *ssh_options(tmp_path).split(), "pi@127.0.0.1", "sudo -n hostname"]
    assert subprocess.check_output(login, text=True) == (
        "porch\n" if "imager" in card else "hall\n"
    )
    assert board.output("passwd --status pi").split()[1] == "L"
    wait_until(lambda: board.run("systemctl is-active multi-user.target").returncode == 0)
    if card == "trixie":
        assert "Valid" in board.output("cloud-init schema -c /boot/firmware/user-data")

    (boot / "mien-device.toml").write_text('devise = "door"')
    board.output("systemctl restart mien-setup")
    wait_until(lambda: "did you mean device?" in status(), SLOW_S)
    board.cut_power()
    write_device_file(boot / "mien-device.toml", **settings | {"device": "door"})
    if with_tls:
        (boot / "mien-bundle.mien").write_bytes(DEFAULT_BUNDLE.read_bytes()[:9999])
    board.boot()
    wait_until(lambda: status().startswith("WORKING"), SLOW_S)
    assert ("mien-bundle.mien.refused" in status()) == with_tls
    assert board.output("ls /etc/mien") == "mien.toml"
    print(status())
    assert not (boot / "mien-device.toml").exists()
    wait_until(lambda: heard.latest("summary")["people"] == 1)
    assert heard.latest("summary")["device"] == "door"
