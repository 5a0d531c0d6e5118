"""Models that pipelines share, and models that a delegate runs."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mien.analysis.imaging.delegate import Delegate
from mien.analysis.imaging.inference import Model, Models
from mien.analysis.pipeline import Pipeline
from support import assert_refused, mien, write_video


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    path = tmp_path_factory.mktemp("delegate") / "libprelu.so"
    source = Path(__file__).with_name("prelu_delegate.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", path, source], check=True)
    return path


def config_in(folder, library, options="{}"):
    path = folder / "mien.toml"
    path.write_text(f"[delegate]\nlibrary = '{library}'\noptions = {options}\n")
    return path


def results_of(pipeline, pictures):
    return [pipeline.step(picture, index / 4).as_dict() for index, picture in enumerate(pictures)]


def test_a_second_pipeline_loads_no_model(bundle, monkeypatch):
    models = Models()
    Pipeline(bundle, models=models)
    monkeypatch.setattr(Model, "__init__", lambda *_: pytest.fail("a model was loaded again"))
    Pipeline(bundle, models=models)


def test_pipelines_that_share_models_on_threads_give_what_each_gives_alone(bundle, sample):
    recordings = [sample[start : start + 12] for start in (0, 20, 40)]
    alone = [results_of(Pipeline(bundle), pictures) for pictures in recordings]
    models = Models()
    pipelines = [Pipeline(bundle, models=models) for _ in recordings]
    with ThreadPoolExecutor(len(recordings)) as threads:
        assert list(threads.map(results_of, pipelines, recordings)) == alone


def test_a_delegate_runs_its_share_and_the_face_is_the_same(bundle, face, library):
    on_cpu = Pipeline(bundle)
    delegated = Pipeline(bundle, models=Models(Delegate(library=str(library))))

    (expected,) = on_cpu.step(face, 0).faces
    (found,) = delegated.step(face, 0).faces

    assert found.head == pytest.approx(expected.head, abs=0.01)
    assert on_cpu.models.backends["mesh"] == "XNNPACK"
    assert delegated.models.backends["mesh"] == (
        "libprelu.so (23 of 97 operators), XNNPACK (74 of 97 operators)"
    )
    assert delegated.models.backends["detector"] == "XNNPACK"  # it has no PRELU


def test_bench_says_what_runs_each_model(sample, library, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", sample[:4])
    run = mien("bench", "--source", clip, "--config", config_in(tmp_path, library))
    assert run.returncode == 0, run.stderr
    assert "libprelu.so (23 of 97 operators)" in run.stdout


@pytest.mark.parametrize(
    ("other_library", "options", "cause"),
    [
        ("libnowhere.so", "{}", "cannot be loaded"),
        ("libm.so.6", "{}", "is no LiteRT delegate"),
        (None, "{fail = 'start'}", "no accelerator is attached"),
        (None, "{fail = 'model'}", "fails on the detector model"),
    ],
)
def test_a_delegate_that_fails_stops_the_run(library, tmp_path, other_library, options, cause):
    config = config_in(tmp_path, other_library or library, options)
    run = mien("run", "--source=sample", "--fast", "--config", config)
    assert_refused(run, "delegate.library", cause)
    assert run.stderr.count("[delegate]") == 1
