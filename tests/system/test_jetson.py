"""Real GStreamer, with its own test source and scaler in place of NVIDIA's two elements."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from fake_cameras import Demand, pictures_of
from mien.capture.drivers.interface import CameraError

# The modes are those that the plugin prints for an IMX219, whatever gst-launch is told. Like the
# plugin, this asks for 30 frames a second unless it is told otherwise, and fails past the limit.
LAUNCHER = r"""#!/bin/sh
case "$*" in *sensor-id=0*) ;; *) echo "No cameras available" >&2; exit 0 ;; esac
fps=$(echo "$* framerate=30/1" | grep -o 'framerate=[0-9]*' | head -1 | cut -d= -f2)
[ "$fps" -le "$MAX_FPS" ] || { echo "Frame Rate specified is greater than supported" >&2; exit 1; }
echo "GST_ARGUS: Available Sensor modes :"
for mode in "1920 x 1080 FR = 29,999999" "3280 x 2464 FR = 21,000000" "1280 x 720 FR = 59,999999"
do echo "GST_ARGUS: $mode fps Duration = 33333334 ; Analog Gain range min 1,000000, max 10,625000"
done
exec LAUNCH $(echo "$*" | sed -E '
  s/nvarguscamerasrc sensor-id=0( sensor-mode=[0-9])?/videotestsrc pattern=blue/
  s/\(memory:NVMM\)//; s/nvvidconv/videoscale ! videoconvert/')
"""


@pytest.fixture
def children(tmp_path, monkeypatch):
    """Every process that the driver has started."""
    launcher = tmp_path / "gst-launch-1.0"
    launcher.write_text(LAUNCHER.replace("LAUNCH", shutil.which(launcher.name)))
    launcher.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("MAX_FPS", "30")
    children = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            children.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return children


def test_the_whole_sensor_is_read_as_bgr(children):
    pictures = pictures_of("csi:0", width=322, fps=30)
    for picture in (next(pictures), next(pictures)):
        assert picture.shape == (242, 322, 3)
        assert picture.mean(axis=(0, 1)) == pytest.approx([255, 0, 0], abs=3)
    assert "sensor-mode=1" in children[-1].args
    assert "video/x-raw(memory:NVMM),width=3280,height=2464,framerate=21/1" in children[-1].args


def test_skipped_frames_keep_the_rest_in_step(children):
    demand = Demand(wanted=False)
    pictures = pictures_of("csi:0", demand, width=322)
    assert next(pictures) is None
    demand.wanted = True
    assert next(pictures).mean(axis=(0, 1)) == pytest.approx([255, 0, 0], abs=3)


def test_the_child_shuts_down_by_itself_so_that_argus_frees_the_sensor(children):
    pictures = pictures_of("csi:0")
    next(pictures)
    pictures.close()
    assert [child.returncode for child in children] == [0, 0]  # a signal's would be negative


def test_a_hung_child_is_killed(children, monkeypatch):
    monkeypatch.setattr("mien.capture.drivers.jetson.READ_TIMEOUT_S", 0.2)
    monkeypatch.setattr("mien.capture.drivers.jetson.STOP_TIMEOUT_S", 0.2)
    descriptors_before = len(os.listdir("/dev/fd"))
    pictures = pictures_of("csi:0")
    next(pictures)
    children[-1].send_signal(signal.SIGSTOP)
    with pytest.raises(CameraError, match="nvargus-daemon"):
        list(pictures)
    assert not Path(f"/proc/{children[-1].pid}").exists()
    assert len(os.listdir("/dev/fd")) <= descriptors_before


def test_a_sensor_slower_than_30_frames_a_second_opens(children, monkeypatch):
    monkeypatch.setenv("MAX_FPS", "21")
    assert next(pictures_of("csi:0")).shape == (480, 640, 3)


def test_an_absent_camera_is_named(children):
    with pytest.raises(CameraError, match="cannot be opened"):
        next(pictures_of("csi:1"))


def test_a_missing_plugin_is_named():
    with pytest.raises(CameraError, match="nvidia-l4t-gstreamer"):
        next(pictures_of("csi:0"))
