import numpy as np
import pytest

from mien_export.datasets.covers import LEFT_EYE, MOUTH, RIGHT_EYE, random_cover

BOX = (50, 40, 100, 120)


def opacity_at(opacity, place):
    left, top, width, height = BOX
    return opacity[round(top + place[1] * height), round(left + place[0] * width)]


@pytest.mark.parametrize(
    ("kind", "hidden"),
    [
        ("mask", [MOUTH]),
        ("hand", [MOUTH]),
        ("cup", [MOUTH]),
        ("sunglasses", [LEFT_EYE, RIGHT_EYE]),
        ("spectacles", []),
    ],
)
def test_a_cover_hides_its_part_of_the_face_and_no_other(kind, hidden):
    rng = np.random.default_rng(0)
    frame = np.full((200, 200, 3), 120, np.uint8)
    mean_opacity = np.mean([random_cover(kind, rng).draw(frame, BOX)[1] for _ in range(20)], axis=0)
    for place in (LEFT_EYE, RIGHT_EYE, MOUTH):
        expected = 1 if place in hidden else 0
        assert opacity_at(mean_opacity, place) == pytest.approx(expected, abs=0.3)
    assert (frame == 120).all()


def test_a_hand_takes_the_colour_of_the_face():
    skin_bgr = np.array([40, 60, 100], np.uint8)
    frame = np.tile(skin_bgr, (200, 200, 1))
    covered, opacity = random_cover("hand", np.random.default_rng(0)).draw(frame, BOX)
    hand_bgr = covered[opacity == 1].mean(axis=0)
    assert hand_bgr / hand_bgr.sum() == pytest.approx(skin_bgr / skin_bgr.sum(), abs=0.01)
