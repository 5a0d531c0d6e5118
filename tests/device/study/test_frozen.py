"""A recorded call that stalls shows one picture, which is no evidence for that time."""

import numpy as np
import pytest

from mien.analysis.settings import Analysis
from mien.study.settings import Settings
from studies import study, table, two_seats
from support import json_lines, mien
from videos import encode
from watching import noisy

FPS = 4
MID_ALERT = 21 * FPS
STALL_S = 20


def test_a_stall_is_neither_usable_time_nor_alert_time(bundle, sample, tmp_path):
    """On the right, somebody else's picture goes on."""
    stalled = sample[:MID_ALERT] + [sample[MID_ALERT]] * (STALL_S * FPS)
    at_rest = sample[:28] + sample[27::-1]
    going_on = (at_rest * 3)[: len(stalled)]
    video = encode(tmp_path / "call.mp4", two_seats(stalled, going_on), fps=FPS)

    study(bundle, [video], tmp_path)

    left, *_, right = sorted(table(tmp_path / "people.csv"), key=lambda person: person["x"])
    assert left["unknown_code"] == "frozen"
    assert float(left["unknown_s"]) > STALL_S - 7
    assert float(right["unknown_s"]) == 0
    (episode,) = table(tmp_path / "episodes.csv")
    assert float(episode["end_s"]) < MID_ALERT / FPS + 7


def test_a_file_that_is_run_ends_its_alert_at_the_stall_too(sample, tmp_path):
    stalled = sample[:MID_ALERT] + [sample[MID_ALERT]] * (STALL_S * FPS)
    video = encode(tmp_path / "call.mp4", stalled, fps=FPS)
    _, end = json_lines(mien("run", "--fast", "--source", video).stdout)
    assert end["t"] < MID_ALERT / FPS + 7


@pytest.mark.parametrize("noise_level", [1, 4])
def test_somebody_who_keeps_quite_still_is_not_frozen(bundle, sample, noise_level):
    pipeline = Settings(bundle, Analysis()).new_pipeline()
    rng = np.random.default_rng(0)
    pictures = sample[:12] + [noisy(sample[12], noise_level, rng) for _ in range(6 * FPS)]
    *_, last = (pipeline.step(picture, tick / FPS) for tick, picture in enumerate(pictures))
    assert last.faces[0].anxiety.status == "calm"
