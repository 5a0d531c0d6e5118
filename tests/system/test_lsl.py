"""`mien run --lsl`, heard by a real inlet. Both are kept to the loopback address."""

import json
import os
import secrets
import sys

import numpy as np
import pytest

from support import MIEN, PATIENCE_S, assert_refused, json_lines, mien, wait_until
from videos import encode

ON_LOOPBACK = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
"""
FPS = 8


@pytest.fixture
def pylsl(tmp_path, monkeypatch):
    (tmp_path / "lsl_api.cfg").write_text(ON_LOOPBACK)
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "lsl_api.cfg"))
    import pylsl

    return pylsl


def inlet_of(pylsl, name):
    (stream,) = pylsl.resolve_byprop("name", name, timeout=PATIENCE_S)
    inlet = pylsl.StreamInlet(stream)
    inlet.open_stream(PATIENCE_S)
    return inlet


def test_an_inlet_gets_every_frame_and_the_alert_at_its_time(pylsl, sample, start, tmp_path):
    empty_room = [np.full_like(sample[0], 128)] * 4
    pictures = [picture for picture in sample[16:] + empty_room for _ in range(FPS // 4)]
    video = encode(tmp_path / "story.mp4", pictures + empty_room * 600, fps=FPS)
    name = f"lab-{secrets.token_hex(4)}"
    device = start(*MIEN, "run", "--source", video, "--device", name, "--lsl")
    faces = inlet_of(pylsl, f"mien-{name}")
    markers = inlet_of(pylsl, f"mien-{name}-events")
    channels = faces.info().get_channel_labels()

    (text,), marked_at_s = markers.pull_sample(PATIENCE_S)
    rows = []
    while not rows or rows[-1]["people"] or rows[-1]["t"] < json.loads(text)["t"]:
        values, at_s = faces.pull_sample(PATIENCE_S)
        rows.append(dict(zip(channels, values, strict=True), at_s=at_s))

    marker = json.loads(text)
    printed = wait_until(lambda: json_lines(device.stdout))[0]
    assert (marker["id"], marker["reason"]) == (printed["id"], printed["reason"])
    assert np.diff([row["t"] for row in rows[2:]]) == pytest.approx(1 / FPS, abs=0.001)
    first_alerting = next(row for row in rows if row["alert"] == 1)
    assert first_alerting["anxiety_score"] == pytest.approx(marker["score"])
    assert min(rows, key=lambda row: abs(row["at_s"] - marked_at_s)) is first_alerting
    scores = [value for key, value in first_alerting.items() if key.startswith("score_")]
    assert sum(scores) == pytest.approx(1)
    measured = {key for key, value in rows[-1].items() if not np.isnan(value)}
    assert measured == {"t", "people", "at_s"}  # an empty room is not a calm face


@pytest.mark.parametrize(
    ("failure", "remedy"),
    [("ModuleNotFoundError(name='pylsl')", "[lsl]"), ("RuntimeError('no liblsl')", "PYLSL_LIB")],
)
def test_without_the_library_the_remedy_is_named(story, tmp_path, failure, remedy):
    (tmp_path / "pylsl.py").write_text(f"raise {failure}")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    assert_refused(mien("run", "--source", story, "--lsl", env=environment), "--lsl", remedy)
