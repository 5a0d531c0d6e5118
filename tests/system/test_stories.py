"""Stories on real clips, through the whole pipeline. The bundle never saw actors 17 and 18."""

import itertools
from functools import cache

import cv2
import numpy as np
import pytest

from mien.capture.files import read_frames
from mien_export.evaluation.alerts.clips import grid_samples
from support import data_folder

CODES = {"neutral": 1, "calm": 2, "happy": 3, "fear": 6}
ACTORS = pytest.mark.parametrize("actor", [17, 18])
GRID = ["bbaf2n.mpg", "brbk7n.mpg", "lbax4n.mpg", "lbbc2a.mpg"]
EVERYDAY = [*GRID, "eat.mkv", "thanks.mkv", "bird.mkv", "walk.mkv", "book.mkv"]
EVERYDAY += [
    "head-pose-face-detection-female-and-male.gif",
    "face-demographics-walking-and-pause.gif",
]
HANDS_AT_THE_FACE = ["eat.mkv", "thanks.mkv", "bird.mkv"]


@cache
def takes(actor, emotion):
    paths = sorted(data_folder().glob(f"ravdess/**/02-01-0{CODES[emotion]}-*-{actor}.mp4"))
    return [[frame.pixels_bgr for frame in read_frames(path)] for path in paths]


def acting(actor, *emotions):
    return [picture for emotion in emotions for take in takes(actor, emotion) for picture in take]


@cache
def clip(name):
    return [(frame.t, frame.pixels_bgr) for frame in read_frames(data_folder() / "clips" / name)]


def at_four_a_second(name, duration_s=None):
    """Looped, if it is to last longer."""
    frames = clip(name)
    step_s = frames[-1][0] / (len(frames) - 1)
    times_s = np.arange(0, duration_s or frames[-1][0], 0.25)
    return [frames[round(t / step_s) % len(frames)][1] for t in times_s]


class Story:
    def __init__(self, pipeline):
        self._pipeline, self._t = pipeline, itertools.count(0, 0.25)

    def tell(self, pictures):
        """The events, as starts and causes, and every face, of the next part."""
        results = [self._pipeline.step(picture, next(self._t)) for picture in pictures]
        self.events = [event for result in results for event in result.events]
        return [e.cause or e.event for e in self.events], [f for r in results for f in r.faces]


@pytest.fixture
def story(pipeline):
    return Story(pipeline)


def statuses(faces):
    return [face.anxiety.status for face in faces]


@ACTORS
def test_fear_from_the_first_second_alerts_and_is_never_learnt_as_calm(story, actor):
    """The strong takes, for five minutes: mild ones can pass for a resting face."""
    strong = [picture for take in takes(actor, "fear")[4:] for picture in take]
    events, faces = story.tell(itertools.islice(itertools.cycle(strong), 4 * 300))
    assert events == ["start"]
    assert "calm" not in statuses(faces)
    assert story.tell(acting(actor, "neutral", "calm"))[0] == ["calmed"]


TOO_MILD = pytest.mark.xfail(
    strict=True, reason="his mild fear reads as calm, and his strong fear stays just short"
)


@pytest.mark.parametrize("actor", [pytest.param(17, marks=TOO_MILD), 18])
def test_fear_alerts_after_a_quarter_of_a_minute_of_neutral_talk(story, actor):
    assert story.tell(acting(actor, "neutral", "fear"))[0] == ["start"]


@ACTORS
def test_an_alert_outlasts_a_face_covered_for_ten_seconds(story, actor):
    fear = acting(actor, "fear")
    events, before = story.tell(acting(actor, "neutral", "calm", "happy") + fear)
    assert events == ["start"]
    covered = fear[-1].copy()
    covered[:, 100:300] = 90
    assert story.tell([covered] * 40) == ([], [])
    events, after = story.tell(fear[len(fear) // 2 :])
    assert (events, after[-1].track, after[-1].anxiety.status) == ([], before[-1].track, "alert")
    assert story.tell(acting(actor, "calm"))[0] == ["calmed"]


@ACTORS
def test_a_lamp_raises_nothing_and_hides_no_fear(story, actor):
    lamp = np.linspace(0.15, 0.9, 398)[:, None] * (0.6, 0.85, 1.0)

    def relit(*emotions):
        return [(picture * lamp).astype(np.uint8) for picture in acting(actor, *emotions)]

    events, faces = story.tell(acting(actor, "neutral") + relit("calm", "neutral"))
    assert (events, statuses(faces)[-1]) == ([], "calm")
    assert story.tell(relit("fear", "calm"))[0] == ["start", "calmed"]


@ACTORS
def test_talk_and_laughter_after_a_silent_baseline_raise_nothing(story, actor):
    silent = [picture for take in takes(actor, "neutral") for picture in take[:2]]
    _, faces = story.tell(silent * 7)
    assert statuses(faces)[-1] == "calm"
    assert story.tell(acting(actor, "neutral", "happy"))[0] == []


def test_of_two_reels_side_by_side_only_the_fearful_one_alerts(story):
    calm, afraid = acting(17, "neutral", "calm", "happy"), acting(18, "neutral", "fear")
    events, faces = story.tell(map(np.hstack, zip(calm, afraid, strict=False)))
    assert events == ["start"]
    assert {face.box[0] > 398 for face in faces if face.track == story.events[0].track} == {True}
    assert len({face.track for face in faces}) == 2


@pytest.mark.parametrize(("first", "second", "gap"), [(17, 18, 0), (18, 16, 0), (15, 17, 8)])
def test_a_newcomer_in_the_same_place_inherits_nothing(story, first, second, gap):
    events, before = story.tell(acting(first, "neutral", "calm", "happy", "fear"))
    assert events == ["start"]
    wall = np.full_like(acting(first, "fear")[0], 255)
    events, after = story.tell([wall] * gap + acting(second, "calm"))
    assert events == ["left"]
    assert after[-1].track != before[-1].track
    assert set(statuses(after[3:])) == {"calibrating", "calm"}
    assert next(f.anxiety.personal for f in after[3:] if f.anxiety.score is not None) == 0


@ACTORS
def test_someone_who_moves_only_to_blink_is_no_portrait(story, pipeline, actor):
    pictures = acting(actor, "neutral")
    openings = [face.states["eye_open"] for face in story.tell(pictures)[1]]
    pipeline.close()
    blink = int(np.argmin(openings))
    still, shut = pictures[blink - 1], pictures[blink - 1].copy()
    x, y, width, height = story.tell([still])[1][0].box
    eyes = np.s_[y + height // 5 : y + height * 2 // 5, x + width // 8 : x + width * 7 // 8]
    shut[eyes] = pictures[blink][eyes]
    _, faces = story.tell(([still] * 30 + [shut]) * 3)
    assert all(face.is_person for face in faces)
    assert statuses(faces)[-1] == "calm"


@pytest.mark.parametrize("name", EVERYDAY)
def test_two_minutes_of_everyday_life_raise_nothing(story, name):
    pictures = [picture for _, picture in clip(name)]
    changes = [cv2.norm(a, b, cv2.NORM_L1) for a, b in itertools.pairwise(pictures)]
    span = len(pictures) // 5
    first = int(np.convolve(changes, np.ones(span), "valid").argmin())
    quietest = pictures[first : first + span]
    story.tell(itertools.islice(itertools.cycle(quietest + quietest[::-1]), 44))
    events, faces = story.tell(at_four_a_second(name, 120))
    readable = [status for status in statuses(faces) if status != "unknown"]
    assert events == []
    assert readable.count("calm") >= 0.8 * len(readable)
    if name in HANDS_AT_THE_FACE:  # looped, they never leave the face alone for a whole window
        assert {face.anxiety.code for face in faces} & {"hand_at_face", "mouth_hidden"}
    else:
        assert readable or name.endswith(".gif")  # whose faces may all be too small


@pytest.mark.parametrize("name", ["eat.mkv", "thanks.mkv", *GRID])
def test_a_hand_at_the_face_is_seen_where_there_is_one(pipeline, name):
    gestures = [pipeline.step(picture, t).faces[0].gesture for t, picture in clip(name)]
    assert any(gesture.hand_at_face for gesture in gestures) == (name not in GRID)
    assert (max(gesture.restless or 0 for gesture in gestures) > 0.15) == (name not in GRID)


def shaken(pictures):
    rng = np.random.default_rng(0)
    for picture in pictures:
        height, width, _ = picture.shape
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-1, 1), 1)
        matrix[:, 2] += rng.uniform(-0.015, 0.015, 2) * width
        yield cv2.warpAffine(picture, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def flickering(pictures):
    gains = np.random.default_rng(0).uniform(0.5, 1.1, len(pictures))
    return (cv2.convertScaleAbs(p, alpha=gain) for p, gain in zip(pictures, gains, strict=True))


def cut_about(pictures):
    return (
        picture[:, ::-1] if index // 8 % 2 else picture for index, picture in enumerate(pictures)
    )


@pytest.mark.parametrize("disturbed", [shaken, flickering, cut_about])
def test_shake_light_and_cuts_are_no_gestures(story, disturbed):
    standing = [picture for _, picture in clip("thanks.mkv")[-4:]] * 8
    _, faces = story.tell(disturbed(standing))
    assert not any(face.gesture.hand_at_face for face in faces)
    assert max(face.gesture.restless or 0 for face in faces) < 0.1


@ACTORS
def test_a_shaking_camera_does_not_move_the_score(story, actor):
    story.tell(acting(actor, "neutral"))
    steady, shaky = (
        np.mean([f.anxiety.score or 0 for f in story.tell(way(acting(actor, "calm")))[1]])
        for way in (list, shaken)
    )
    assert shaky < steady + 0.05


@pytest.mark.parametrize(
    "path", ["clips/lbax4n.mpg", "clips/brbk7n.mpg", "pedfe/16_pg_1.mp4", "pedfe/22_fs_1.mp4"]
)
def test_features_match_at_four_frames_a_second(pipeline, path):
    every_frame = grid_samples(pipeline, data_folder() / path, ticks_only=False)
    ticks = grid_samples(pipeline, data_folder() / path, ticks_only=True)
    gaps = np.abs(every_frame - ticks).mean(axis=0)
    assert gaps[:10].max() < 0.1  # of a scale that spans 2
    assert gaps[10:13].max() < 1.5
    assert gaps[18:].max() < 0.03
