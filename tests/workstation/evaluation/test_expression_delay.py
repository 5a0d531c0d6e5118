import math

import pytest

from mien.capture.source import SAMPLE_CLIP
from mien_export.evaluation.expression_delay import Labels, delays_in, expression_delay


@pytest.mark.parametrize(
    ("in_full", "reported", "delays_s"),
    [
        ("aaabbbbbbb", "aaabbbbbbb", [0]),
        ("aaabbbbbbb", "aaaaabbbbb", [0.2]),
        ("aaabbbbbbb", "abbbbbbbbb", [0]),
        ("aaabbbbbbb", "aaaaaaaaaa", [math.inf]),
        ("aaaaaaabbb", "aaaaaaaaaa", []),
    ],
)
def test_a_delay_runs_from_a_lasting_change_to_its_report(in_full, reported, delays_s):
    pairs = zip(in_full, reported, strict=True)
    frames = [Labels(index / 10, *pair) for index, pair in enumerate(pairs)]
    assert list(delays_in(frames)) == pytest.approx(delays_s)


def test_the_samples_changes_are_reported_within_a_tick(bundle):
    figures = expression_delay(bundle, [SAMPLE_CLIP])
    assert figures["changes reported within 0.25 s"].startswith("100.0%")
