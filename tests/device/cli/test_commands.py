import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from mien.capture.source import SAMPLE_CLIP
from mien.mqtt.embedded_broker import free_port
from support import MIEN, assert_refused, json_lines, mien, wait_until, write_video

LABELS = ["neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"]


def test_the_demo_prints_a_start_and_an_end():
    run = mien("demo", "--fast")
    assert run.returncode == 0, run.stderr
    places = [run.stdout.index(words) for words in ("online", "alert start", "alert end")]
    assert places == sorted(places)
    assert run.stdout.endswith("offline\n")
    assert all(line.startswith("mien: ") for line in run.stderr.splitlines())


def test_analyze_gives_the_documented_line(tmp_path, face):
    cv2.imwrite(str(tmp_path / "a.png"), face)
    run = mien("analyze", "a.png", cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, "")
    (line,) = json_lines(run.stdout)
    (found,) = line.pop("faces")
    assert line == {"schema": 1, "source": "a.png", "frame": 0, "t": 0, "size": [640, 360]}
    assert set(found) >= {"track", "box", "expression", "head", "states", "gesture", "anxiety"}
    assert list(found["expression"]["scores"]) == LABELS
    assert list(found["head"]) == ["yaw", "pitch", "roll", "x", "y", "z"]
    assert (found["anxiety"]["status"], found["anxiety"]["score"]) == ("calibrating", None)


def test_cropped_measures_expression_alone_and_a_blank_is_no_face(tmp_path, face):
    cv2.imwrite(str(tmp_path / "a.png"), face[90:282, 224:416])
    cv2.imwrite(str(tmp_path / "b.png"), np.zeros((48, 48), np.uint8))
    crop, blank = json_lines(mien("analyze", "--cropped", tmp_path).stdout)
    (found,) = crop["faces"]
    assert found["expression"]["label"] == "neutral"
    assert (found["head"], found["states"], found["anxiety"]) == (None, None, None)
    assert blank["faces"] == []


def test_analyze_streams_and_leaves_quietly_when_the_reader_does():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*MIEN, "analyze", *[SAMPLE_CLIP] * 100], **pipes) as process:
        assert json.loads(process.stdout.readline())["frame"] == 0
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_options_may_stand_between_paths_and_two_dashes_end_them(tmp_path, face):
    for name in ("a.png", "b.png", "-c.png"):
        cv2.imwrite(str(tmp_path / name), face)
    run = mien("analyze", "a.png", "--jobs", 1, "b.png", cwd=tmp_path)
    assert [line["source"] for line in json_lines(run.stdout)] == ["a.png", "b.png"]
    run = mien("analyze", "--", "-c.png", cwd=tmp_path)
    assert [line["source"] for line in json_lines(run.stdout)] == ["-c.png"]


def with_closed(stream, *arguments):
    """As a shell's `>&-` leaves it."""
    return mien(*arguments, preexec_fn=lambda: os.close(stream))


def test_results_that_would_go_to_a_closed_output_get_one_line(tmp_path, face):
    cv2.imwrite(str(tmp_path / "a.png"), face)
    assert_refused(with_closed(1, "analyze", tmp_path / "a.png"), "standard output is closed")
    assert_refused(with_closed(1, "--version"), "standard output is closed")


@pytest.mark.parametrize("stream", [0, 2])
def test_the_other_closed_streams_change_nothing(tmp_path, face, stream):
    cv2.imwrite(str(tmp_path / "a.png"), face)
    run = with_closed(stream, "analyze", tmp_path / "a.png")
    assert (run.returncode, len(json_lines(run.stdout))) == (0, 1)


def test_a_file_gives_the_same_events_in_real_time_and_flat_out(tmp_path, sample):
    clip = write_video(tmp_path / "short.mp4", sample[: 21 * 4])
    fast = json_lines(mien("run", "--source", clip, "--fast").stdout)
    real = json_lines(mien("run", "--source", clip).stdout)
    for key in ("event", "t", "score", "reason", "cause", "duration_s", "live"):
        assert [event.get(key) for event in fast] == [event.get(key) for event in real]
    start, end = fast
    assert (start["live"], end["cause"]) == (False, "stopped")
    what = {"schema", "id", "event", "device", "track", "score", "reason"}
    when = {"time", "clock_synced", "delay_s", "t", "live"}
    assert set(start) == what | when
    assert set(end) - set(start) == {"duration_s", "cause"}
    assert start["device"] != real[0]["device"]
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "COMMAND"),
        (["run", "--broker", "localhost"], "--broker: the address does not begin with mqtt"),
        (["run", "--source", "rtsp://me:hunter2@"], "--source: the address has no valid host"),
        (["run", "--device", "a/#"], "--device"),
        (["run", "--config", "absent.toml"], "absent.toml: No such file"),
        (["run", "--source", SAMPLE_CLIP, "--bundle", SAMPLE_CLIP], "not a bundle"),
        (
            ["run", "--source", SAMPLE_CLIP, "--state-dir", SAMPLE_CLIP],
            "cannot be the state folder",
        ),
        (["run", "--source", "usb:99", "--fast"], "--fast is for a file"),
        (["run", "rtsp://me:hunter2@127.0.0.1/a"], "unrecognized"),
        (["analyze", "rtsp://127.0.0.1/pw=hunter2"], "takes files"),
        (["rtsp://me:hunter2@127.0.0.1/pw=hunter2"], "invalid choice"),
        (["run", "--password", "hunter2"], "unrecognized option --password"),
        (["run", "--source", "me:hunter2@127.0.0.1/a"], "does not begin with rtsp"),
        (["run", "--config", "~.config/mien.toml"], "No such file"),
        (["analyze", "two\nlines\x1b[2J.png"], r"two\nlines\x1b[2J.png"),
        (["watch"], "--broker"),
        (["forget", "hall"], "--broker"),
        (["forget", "#"], "a device's name"),
    ],
)
def test_bad_arguments_get_one_line(arguments, words):
    run = mien(*arguments)
    assert_refused(run, words)
    assert "hunter2" not in run.stderr


@pytest.mark.parametrize("source", ["usb:99", "rtsp://me:hunter2@127.0.0.1:{port}/a?key=hunter2"])
def test_an_absent_camera_is_named_and_tried_again_while_the_folder_stays_locked(start, source):
    source = source.format(port=free_port())
    device = start(*MIEN, "run", "--source", source)
    wait_until(lambda: "cannot be opened" in device.stderr and "keeps trying" in device.stderr)
    assert_refused(mien("run", "--source", source), "another mien is using")
    assert device.stop() == 0
    assert len(device.stderr.splitlines()) == 2
    assert "hunter2" not in device.stderr


def test_a_device_loads_no_library_that_it_has_no_use_for():
    heavy = {"torch", "sklearn", "faiss", "mien_export", "amqtt", "flask", "rich", "av", "PIL"}
    code = f"import sys, mien.cli.run; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
