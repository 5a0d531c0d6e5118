"""mien from a card's own wheels, with Debian's arm64 Python, under qemu-user.

An emulated frame takes over a second, so the sample is played at four frames a second.
"""

import os
import subprocess
import zipfile

import cv2
import numpy as np
import pytest

from debian import debian_root
from mien.deploy.host.kit import build_kit
from mien.deploy.host.provision import PI_PYTHONS
from mien.deploy.manifest import read_manifest
from mien_export.datasets.fer import read_fer_plus
from mien_export.datasets.table import table_in
from support import SAMPLE_FEAR_S, data_folder, json_lines, listening, mien, wait_until

FACES = 200
# LiteRT crashes if it reads the host's /proc/cpuinfo. This is a Pi 4's core.
CORE = (
    "processor\t: {}\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n"
    "CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n"
)


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    path = tmp_path_factory.mktemp("kit") / "kit.pyz"
    path.write_bytes(build_kit(PI_PYTHONS, "aarch64"))
    return path


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    fer = read_fer_plus(table_in(data_folder() / "fer", "fer2013.csv"))
    for index, crop in enumerate(fer.test.crops[:FACES]):
        cv2.imwrite(str(folder / f"{index:03}.png"), crop)
    return folder


def labels(output):
    return np.array([line["faces"][0]["expression"]["label"] for line in json_lines(output)])


@pytest.mark.parametrize(
    ("suite", "python", "numpy"), [("bookworm", "3.11", "1.24.2"), ("trixie", "3.13", "2.2.4")]
)
def test_arm64_alerts_and_agrees_with_the_host(
    kit, faces, story, mosquitto, port, tmp_path, suite, python, numpy
):
    root = debian_root(suite, ["python3", "libstdc++6"], "--variant=extract", "--arch=arm64")
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text("".join(map(CORE.format, range(os.cpu_count()))))
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")
    with zipfile.ZipFile(kit) as archive:
        for name in read_manifest(kit).wheels[python]:
            with zipfile.ZipFile(archive.open(f"wheels/{name}")) as wheel:
                wheel.extractall(tmp_path / "site")

    def emulated(*arguments):
        qemu = ["qemu-aarch64-static", "-cpu", "cortex-a72", "-L", root]
        done = subprocess.run(
            [*qemu, root / f"usr/bin/python{python}", "-m", "mien", *arguments],
            cwd=tmp_path / "site",
            env={"PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    on_arm = labels(emulated("analyze", "--cropped", faces))
    agreeing = np.sum(on_arm == labels(mien("analyze", "--cropped", faces).stdout))
    mosquitto()
    url = f"mqtt://127.0.0.1:{port}"
    with listening(url) as heard:
        emulated("run", "--source", story, "--fast", "--broker", url)
        wait_until(lambda: "offline" in heard.texts("status"))
    start, end = heard.payloads("alerts")
    versions = heard.latest("health")["versions"]
    print(
        f"\n{suite}, {versions}: alert from {start['t']} to {end['t']} s;"
        f" {agreeing} of {len(on_arm)} labels agree with {os.uname().machine}'s",
    )
    assert (versions["python"].rpartition(".")[0], versions["numpy"]) == (python, numpy)
    assert SAMPLE_FEAR_S[0] < start["t"] < SAMPLE_FEAR_S[1] < end["t"]
    assert end["cause"] == "calmed"
    assert len(on_arm) == FACES
    assert agreeing >= 0.98 * FACES
