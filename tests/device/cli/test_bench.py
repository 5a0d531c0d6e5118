import importlib
import re
import sys
from argparse import Namespace

import pytest

from mien.analysis.pipeline import Pipeline
from mien.runtime.profile import STAGES, Stopwatch, processor_clock_s
from support import assert_refused, mien, write_video

STAGES_WITH_MODELS = {"detect", "mesh", "eyes", "hands", "quality", "int8 features"}


@pytest.fixture
def clip(sample, tmp_path):
    return write_video(tmp_path / "clip.mp4", sample[:8])


def test_every_stage_is_timed_and_the_stages_add_up_to_the_whole(pipeline, sample):
    stopwatch = Stopwatch()
    step = Pipeline.step

    with stopwatch.watching_stages():
        started_s = processor_clock_s()
        for index, picture in enumerate(sample[:60]):
            pipeline.step(picture, index / 4)
        elapsed_s = processor_clock_s() - started_s

    assert [stage for stage in STAGES if stopwatch.own_s[stage] <= 0] == []
    assert stopwatch.model_s.keys() >= STAGES_WITH_MODELS
    assert all(stopwatch.model_s[stage] < stopwatch.own_s[stage] for stage in STAGES)
    assert sum(stopwatch.own_s[stage] for stage in STAGES) == pytest.approx(elapsed_s, rel=0.05)
    assert Pipeline.step is step


def test_the_table_has_every_stage_and_the_memory(clip):
    run = mien("bench", "--source", clip)

    assert run.returncode == 0, run.stderr
    assert "clip.mp4: 8 frames of 640×360" in run.stdout
    assert re.findall(r"^(.+?) +\d+\.\d\d +\d+\.\d\d$", run.stdout, re.M) == [*STAGES, "total"]
    assert 50 < int(re.search(r"(\d+) MB peak memory", run.stdout)[1]) < 500


def test_it_runs_on_windows_which_lacks_the_resource_module(clip, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "resource", None)
    monkeypatch.delitem(sys.modules, "mien.cli.bench", raising=False)
    bench = importlib.import_module("mien.cli.bench")
    monkeypatch.setattr(bench, "sys", Namespace(platform="win32"))

    assert bench.main(Namespace(source=clip, bundle=None, config=None)) == 0

    output = capsys.readouterr().out
    assert "frames a second" in output
    assert "not measured on Windows" in output


def test_a_file_that_is_no_video_is_named(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    assert_refused(mien("bench", "--source", tmp_path / "notes.mp4"), "notes.mp4")
