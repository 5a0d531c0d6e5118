"""Several files at a time, and being stopped."""

import os
import signal
from subprocess import PIPE, Popen

import cv2
import pytest

from support import MIEN, PATIENCE_S, json_lines, mien
from videos import encode


def test_several_cores_give_the_same_lines_and_messages_in_the_same_order(tmp_path, sample):
    encode(tmp_path / "a.mp4", sample[:12])
    encode(tmp_path / "c.mp4", sample[60:64], times_s=[0, 2, 4, 6])
    (tmp_path / "b5.png").write_text("not a picture")
    for index in range(24):
        cv2.imwrite(str(tmp_path / f"b{index}.jpg"), sample[5 * index][::2, ::2])

    alone = mien("analyze", "--jobs=1", tmp_path)
    together = mien("analyze", "--jobs=3", tmp_path)

    assert len(json_lines(alone.stdout)) == 12 + 24 + 4
    assert len(alone.stderr.splitlines()) == 2
    assert (together.stdout, together.stderr) == (alone.stdout, alone.stderr)
    assert together.returncode == alone.returncode == 1


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to the parent", "to all"])
def test_sigterm_leaves_no_worker_and_no_result_behind(story, tmp_path, send):
    assert stop_midway(story, tmp_path, send, signal.SIGTERM) == 128 + signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


def test_the_workers_clean_up_after_a_killed_parent(story, tmp_path):
    stop_midway(story, tmp_path, os.kill, signal.SIGKILL)

    assert list(tmp_path.iterdir()) == []


def stop_midway(video, temporary_folder, send, number):
    """Returns the exit status, once every process has ended."""
    command = [*MIEN, "analyze", "--jobs=2", *[video] * 200]
    environment = os.environ | {"TMPDIR": str(temporary_folder)}
    with Popen(command, stdout=PIPE, stderr=PIPE, env=environment, start_new_session=True) as run:
        assert run.stdout.readline()
        assert list(temporary_folder.iterdir())
        send(run.pid, number)
        # The pipes close only when the last process that holds them is gone.
        _, errors = run.communicate(timeout=PATIENCE_S)
    assert errors == b""
    return run.returncode
