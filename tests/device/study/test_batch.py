from subprocess import PIPE, Popen

import cv2

from support import MIEN, json_lines, mien, write_video


def test_several_cores_give_the_same_lines_in_the_same_order(tmp_path, sample):
    write_video(tmp_path / "a.mp4", sample[:30])
    write_video(tmp_path / "c.mp4", sample[60:66])
    (tmp_path / "b5.png").write_text("not a picture")
    for index in range(20):
        cv2.imwrite(str(tmp_path / f"b{index}.jpg"), sample[5 * index])
    alone, together = (mien("analyze", "--jobs", jobs, tmp_path) for jobs in (1, 3))
    assert len(json_lines(alone.stdout)) == 30 + 20 + 6
    assert (together.stdout, together.stderr, together.returncode) == (
        alone.stdout,
        alone.stderr,
        1,
    )


def test_the_workers_end_with_a_killed_parent(story):
    with Popen([*MIEN, "analyze", "--jobs=2", *[story] * 200], stdout=PIPE) as run:
        assert run.stdout.readline()
        run.kill()
        # The pipe closes only when the last process that holds it is gone.
        assert len(run.communicate(timeout=60)[0].splitlines()) < 200


def test_bench_names_every_stage_and_the_memory(story):
    run = mien("bench", "--source", story)
    rows = {line[:22].strip(): line[22:].split() for line in run.stdout.splitlines()}
    for stage in ("detect", "mesh", "eyes", "int8 features", "total"):
        own_ms, model_ms = map(float, rows[stage])
        assert own_ms >= model_ms > 0
    assert "MB peak memory" in run.stdout
