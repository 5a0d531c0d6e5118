"""That the benchmark measures what it says. No test here depends on how fast anything is."""

import sys

import numpy as np
import pytest

from mien import Pipeline
from mien.common.errors import MienError
from mien_export.evaluation.bench import live
from mien_export.evaluation.bench.contestants import Mien
from mien_export.evaluation.bench.inputs import Files
from mien_export.evaluation.bench.processes import usage_of
from mien_export.evaluation.bench.runners import peer_runner
from mien_export.evaluation.bench.uncompressed import uncompressed
from support import write_video

THIS_MIEN = Mien([sys.executable])


def test_a_jobs_memory_is_its_own_and_not_the_benchmarks():
    small = usage_of([sys.executable, "-S", "-c", "pass"])
    large = usage_of([sys.executable, "-S", "-c", "b'a' * 100_000_000"])
    assert small.peak_mb < 30
    assert 100 < large.peak_mb < 130


def test_a_job_is_charged_for_work_and_not_for_waiting():
    work = "import time\nwhile time.process_time() < 0.3: pass\ntime.sleep(1)"
    assert 0.29 < usage_of([sys.executable, "-S", "-c", work]).processor_s < 1


def test_a_job_that_fails_gives_no_figure():
    with pytest.raises(MienError, match=r"absent\.mp4"):
        usage_of(THIS_MIEN.command("analyze", "absent.mp4"))


def test_a_peer_answers_for_each_frame(face, tmp_path):
    np.save(tmp_path / "frames.npy", np.array([face, face, 0 * face]))
    with peer_runner(THIS_MIEN.script("peer.py", "mien", tmp_path / "frames.npy", "4")) as run:
        assert [faces for _, faces in run(range(3))] == [1, 1, 0]


def test_mien_run_sees_a_face_through_the_stand_in_camera(sample, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "WATCHED_S", 0.5)
    clip = write_video(tmp_path / "clip.mp4", sample[:12])

    usage = live.steady_usage(THIS_MIEN, "picamera:0", Files(tmp_path, clip, photo_folder=None))

    assert usage.processor_s > 0
    assert usage.peak_mb > 50


def test_the_uncompressed_bundle_reads_a_face_as_the_built_in_one_does(bundle, sample):
    (compressed_face,) = Pipeline(bundle).step(sample[8], 0).faces
    (uncompressed_face,) = Pipeline(uncompressed(bundle)).step(sample[8], 0).faces
    assert uncompressed_face.expression.label == compressed_face.expression.label
