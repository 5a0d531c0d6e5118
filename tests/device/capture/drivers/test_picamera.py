import os

import numpy as np
import pytest

from fake_cameras import BLUE, IMX219, IMX708, Demand, pictures_of
from mien.capture.drivers.interface import CameraError


@pytest.mark.parametrize("source", ["picamera:0", "auto"])
def test_it_gives_bgr_and_is_closed_when_its_cable_comes_loose(pi, source):
    pi.frames_left = 2
    pictures = pictures_of(source)
    assert np.array_equal([next(pictures), next(pictures)], [BLUE, BLUE])
    with pytest.raises(CameraError, match="check its cable"):
        next(pictures)
    assert not pi.is_open


@pytest.mark.parametrize(
    ("modes", "sensor_size", "size"),
    [(IMX219, (1640, 1232), (640, 480)), (IMX708, (2304, 1296), (640, 360))],
)
def test_it_sees_the_sensors_full_field(pi, modes, sensor_size, size):
    pi.modes = modes
    next(pictures_of("picamera:0"))
    assert pi.config["sensor"]["output_size"] == sensor_size
    assert pi.config["main"]["size"] == size


def test_it_focuses_if_it_can(pi):
    pi.controls = {"AfMode": (0, 2, 0)}
    next(pictures_of("picamera:0"))
    assert pi.config["controls"]["AfMode"] == 2


@pytest.mark.parametrize("source", ["picamera:0", "picamera:1"], ids=["busy", "absent"])
def test_retrying_uses_up_no_descriptors(pi, source):
    pi.is_busy = True
    descriptors_before = len(os.listdir("/dev/fd"))
    for _ in range(20):
        with pytest.raises(CameraError, match="cannot be opened"):
            next(pictures_of(source))
    assert len(os.listdir("/dev/fd")) <= descriptors_before


@pytest.mark.parametrize("fps", [1, 2])
def test_a_slow_rate_is_waited_for(pi, fps):
    pictures = pictures_of("picamera:0", fps=fps)
    assert np.array_equal([next(pictures), next(pictures)], [BLUE, BLUE])
    assert pi.fps == fps


@pytest.mark.parametrize(("full_fps", "slow_fps"), [(30, 8), (5, 5)])
def test_the_sensor_slows_down_while_ticks_will_do(pi, full_fps, slow_fps):
    demand = Demand()
    pictures = pictures_of("picamera:0", demand, fps=full_fps)
    next(pictures)
    demand.ticks_only = True
    next(pictures)
    assert pi.fps == slow_fps
    demand.ticks_only = False
    next(pictures)
    assert pi.fps == full_fps


def test_an_unwanted_frame_is_not_copied(pi):
    pictures = pictures_of("picamera:0", Demand(wanted=False))
    assert [next(pictures), next(pictures)] == [None, None]
    assert pi.copies == 0
