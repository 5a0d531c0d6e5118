import pytest

from mien.analysis.records.results import Anxiety, Face, Result
from mien.common.control import DeviceStatus
from mien.runtime.advice import UnjudgedFileWarning
from support import mien, write_video

CALM = (Face(1, (0, 0, 99, 99), anxiety=Anxiety("calm", 0.1)),)
DARK = (Face(1, (0, 0, 99, 99), anxiety=Anxiety("unknown", code="too_dark")),)


@pytest.mark.parametrize(
    ("frames", "faults"),
    [
        ([CALM, CALM, DARK, (), ()], []),
        ([CALM, DARK, DARK, DARK], ["its faces were judged for 25% of their time (too_dark)"]),
        ([(), ()], ["nobody was seen"]),
        ([], []),
    ],
)
def test_a_file_that_was_hardly_judged_says_so_at_its_end(caplog, frames, faults):
    sink = UnjudgedFileWarning("a.mp4")
    for faces in frames:
        sink.on_frame(None, Result(0.0, (640, 360), faces))
        sink.on_status(DeviceStatus("running"))
    sink.on_status(DeviceStatus("running", is_last=True))
    warning = "a.mp4: {}, so a lack of alerts does not mean calm"
    assert caplog.messages == [warning.format(fault) for fault in faults]


def test_a_clip_that_is_too_short_to_judge_does_not_pass_for_calm(sample, tmp_path):
    run = mien("run", "--fast", "--source", write_video(tmp_path / "short.mp4", sample[:4]))
    assert (run.returncode, run.stdout) == (0, "")
    assert "0% of their time (calibrating)" in run.stderr
