"""Real GStreamer, with its own test source and scaler in place of NVIDIA's two elements."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from mien.capture.cameras import open_camera
from mien.capture.frame import CameraError
from mien.capture.source import LocalCamera
from mien.runtime.config import CameraConfig

# The plugin prints these to standard output for an IMX219, whatever gst-launch is told.
LAUNCHER = r"""#!/bin/sh
echo "$$ $*" > "$0.call"
case "$*" in *sensor-id=0*) ;; *) echo "No cameras available" >&2; exit 0 ;; esac
echo "GST_ARGUS: Available Sensor modes :"
for mode in "1920 x 1080 FR = 29,999999" "3280 x 2464 FR = 21,000000" "1280 x 720 FR = 59,999999"
do echo "GST_ARGUS: $mode fps Duration = 33333334 ; Analog Gain range min 1,000000, max 10,625000"
done
exec LAUNCH $(echo "$*" | sed -E '
  s/nvarguscamerasrc sensor-id=0( sensor-mode=[0-9])?/videotestsrc pattern=blue/
  s/\(memory:NVMM\)//; s/nvvidconv/videoscale ! videoconvert/')
"""


@pytest.fixture
def last_call(tmp_path, monkeypatch):
    launcher = tmp_path / "gst-launch-1.0"
    launcher.write_text(LAUNCHER.replace("LAUNCH", shutil.which(launcher.name)))
    launcher.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return lambda: Path(f"{launcher}.call").read_text().split()


def test_the_whole_sensor_is_read_as_bgr_and_a_hung_child_is_killed(last_call):
    files_before = len(os.listdir("/proc/self/fd"))
    pictures = open_camera(LocalCamera("csi"), CameraConfig(width=322, fps=30))
    for picture in (next(pictures), next(pictures)):
        assert picture.shape == (242, 322, 3)
        assert picture.reshape(-1, 3).mean(axis=0) == pytest.approx([255, 0, 0], abs=3)
    pid, *arguments = last_call()
    assert "sensor-mode=1" in arguments
    assert "video/x-raw(memory:NVMM),width=3280,height=2464,framerate=21/1" in arguments
    os.kill(int(pid), signal.SIGSTOP)
    with pytest.raises(CameraError, match="nvargus-daemon"):
        list(pictures)
    assert not Path(f"/proc/{pid}").exists()
    assert len(os.listdir("/proc/self/fd")) == files_before


def test_an_absent_camera_is_named(last_call):
    with pytest.raises(CameraError, match="cannot be opened"):
        next(open_camera(LocalCamera("csi", 1), CameraConfig()))


def test_a_missing_plugin_is_named():
    with pytest.raises(CameraError, match="nvidia-l4t-gstreamer"):
        next(open_camera(LocalCamera("csi"), CameraConfig()))
