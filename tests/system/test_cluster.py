"""A study on a real Dask scheduler, with two workers."""

import json
import shutil
import socket
import stat
import sys

import pytest

from mien.common.errors import MienError
from mien.study import cluster
from mien.study.workers import choose_workers
from studies import study, table
from support import MIEN, wait_until
from videos import encode

DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
RECORDINGS = 8


def start_cluster(start, folder, workers):
    """Returns the scheduler, its address and its workers, whose working folder is another."""
    contact = folder / "scheduler.json"
    scheduler = start(*DASK, "scheduler", *LOCAL, "--port", 0, "--scheduler-file", contact)
    address = json.loads(wait_until(lambda: contact.exists() and contact.read_text()))["address"]
    command = [*DASK, "worker", address, *LOCAL, "--no-nanny", "--nthreads", 1]
    command += ["--local-directory", folder / "scratch"]
    started = [start(*command, cwd="/") for _ in range(workers)]
    wait_until(lambda: all("Registered to" in worker.stderr for worker in started))
    return scheduler, address, started


def test_a_killed_worker_costs_no_result(bundle, sample, start, tmp_path, monkeypatch):
    videos = tmp_path / "videos"
    videos.mkdir()
    first = encode(videos / "0.mp4", sample[:48], fps=4)
    for number in range(1, RECORDINGS):
        shutil.copy(first, videos / f"{number}.mp4")
    (videos / "broken.mp4").write_text("no video")
    (tmp_path / "spans.csv").write_text(
        "recording,participant,condition,start,end\n0,P1,baseline,,\n1,P1,talk,2,9\n"
    )
    _, address, (doomed, _) = start_cluster(start, tmp_path, workers=2)

    command = ["analyze", "videos", "--out=cluster", "--spans=spans.csv", "--scheduler", address]
    run = start(*MIEN, *command, cwd=tmp_path)
    wait_until(lambda: run.stdout)
    doomed.kill()
    done_by_then = len(list(tmp_path.glob("cluster/*/record.json")))

    assert run.wait() == 1
    assert 0 < done_by_then < RECORDINGS
    assert "broken.mp4" in run.stderr.splitlines()[-1]
    monkeypatch.chdir(tmp_path)
    paths = [f"videos/{number}.mp4" for number in range(RECORDINGS)]
    study(bundle, paths, tmp_path / "here", spans=tmp_path / "spans.csv")
    for name in ("recordings.csv", "people.csv", "conditions.csv"):
        assert table(tmp_path / "cluster" / name) == table(tmp_path / "here" / name)
    assert names_under(tmp_path / "cluster") == names_under(tmp_path / "here")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "cluster").rglob("*")}
    assert modes == {0o600, 0o700}


def names_under(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*"))


def test_a_lost_scheduler_is_named_in_one_line(story, start, tmp_path):
    scheduler, address, _ = start_cluster(start, tmp_path, workers=0)
    run = start(*MIEN, "analyze", story, "--out", tmp_path / "results", "--scheduler", address)
    wait_until(lambda: "no worker yet" in run.stderr)

    scheduler.kill()

    assert run.wait() == 1
    assert "lost the scheduler" in run.stderr.splitlines()[-1]
    assert "Traceback" not in run.stderr


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        workers = choose_workers(None, f"127.0.0.1:{silent.getsockname()[1]}", tmp_path)

        with pytest.raises(MienError, match="--scheduler: cannot connect"):
            list(workers.outputs(job=None, takes=[None], show=print))
