"""Scenes from a home, staged with each actor: 20 s of calm, 26 s of fear and 15 s of calm.

No training copy is made with these exact settings.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from mien.analysis.expression.features import Features
from mien.analysis.records.head import Box
from mien.analysis.records.observation import GRID_S
from mien.common.arrays import Pixels
from mien_export.common.cache import file_hash
from mien_export.datasets.covers import Kind, random_cover
from mien_export.datasets.ravdess import Clip
from mien_export.datasets.rooms import Room
from mien_export.evaluation.alerts.folds import Cascades
from mien_export.evaluation.alerts.stories import Outcome, Story, median_delay, play
from mien_export.evaluation.counts import Figures, share
from mien_export.training.footage.acted import record_takes
from mien_export.training.footage.recorder import Recorder, pictures_at_ticks
from mien_export.training.footage.staging import Staging, boxes_in

CALM_S = 20
FEAR_S = 26
AFTERWARDS_S = 15
WALL_LEVEL = 235
WIDE_ROOM_SHAPE = (1080, 1920, 3)
WIDE_ROOM_FACE_PX = 60


class _Shot(NamedTuple):
    picture: Pixels
    box: Box | None = None


@dataclass(frozen=True, eq=False)
class _Acting:
    """One actor's parts of a scene, and a `stranger`'s calm."""

    calm: list[_Shot]
    fear: list[_Shot]
    afterwards: list[_Shot]
    stranger: list[_Shot]

    def nobody(self, duration_s: float) -> list[_Shot]:
        wall = np.full_like(self.calm[0].picture, WALL_LEVEL)
        return [_Shot(wall)] * _ticks(duration_s)


class _Scene(NamedTuple):
    """`film` makes a picture of each shot; during the fear, `film_fear` does, if there is one."""

    before: list[_Shot]
    fear: list[_Shot]
    after: list[_Shot]
    film: Callable[[_Shot], Pixels]
    film_fear: Callable[[_Shot], Pixels] | None = None

    def pictures(self) -> Iterator[Pixels]:
        yield from map(self.film, self.before)
        yield from map(self.film_fear or self.film, self.fear)
        yield from map(self.film, self.after)


def _scenes(acting: _Acting, rng: np.random.Generator) -> dict[str, _Scene]:
    def in_room(room: Room, cover: Kind | None = None) -> Callable[[_Shot], Pixels]:
        staging = Staging(room, random_cover(cover, rng) if cover else None)
        return lambda shot: staging.film(shot.picture, shot.box, rng)

    plain = _Scene(acting.calm, acting.fear, acting.afterwards, lambda shot: shot.picture)
    night = Room(exposure=0.5, haze_level=15, grey=True, blur_px=1, noise_level=8)
    face_px = np.median([shot.box[2] for shot in acting.calm if shot.box])
    return {
        "plain": plain,
        "arrives afraid": plain._replace(before=acting.nobody(3)),
        "returns afraid": plain._replace(before=acting.calm + acting.nobody(60)),
        "backlit": plain._replace(film=in_room(Room(exposure=0.2, backlit=True))),
        "night": plain._replace(film=in_room(night)),
        "heavy noise": plain._replace(film=in_room(Room(noise_level=20))),
        "wide room": plain._replace(film=partial(_in_a_wide_room, float(face_px))),
        "upside down": plain._replace(film=lambda shot: shot.picture[::-1, ::-1].copy()),
        "seen aslant in the fear": plain._replace(film_fear=in_room(Room(slant=(0.3, 0.3)))),
        "mask": plain._replace(film=in_room(Room(), "mask")),
        "sunglasses": plain._replace(film=in_room(Room(), "sunglasses")),
        "hand at the face in the fear": plain._replace(film_fear=in_room(Room(), "hand")),
        "then a stranger": plain._replace(after=acting.nobody(3) + acting.stranger),
    }


def _in_a_wide_room(face_px: float, shot: _Shot) -> Pixels:
    scale = WIDE_ROOM_FACE_PX / face_px
    small = cv2.resize(shot.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    room = np.full(WIDE_ROOM_SHAPE, WALL_LEVEL, np.uint8)
    top, left = 620, 240
    room[top : top + small.shape[0], left : left + small.shape[1]] = small
    return room


def _ticks(duration_s: float) -> int:
    return round(duration_s / GRID_S)


def _shots(clips: list[Clip], recorder: Recorder) -> dict[Clip, list[_Shot]]:
    """Of one actor's calm and fearful clips."""
    (take,) = record_takes(clips, 0, recorder)
    boxes = boxes_in(take.frames)
    return {
        clip: list(map(_Shot, pictures_at_ticks(clip.path), boxes[span]))
        for clip, span in take.spans.items()
        if clip.expression in ("neutral", "fear")
    }


def _acting(clips: list[Clip], strangers_clips: list[Clip], recorder: Recorder) -> _Acting:
    shots = _shots(clips, recorder)
    resting = [shot for clip in shots if clip.expression == "neutral" for shot in shots[clip]]
    strongest_first = [clip for clip in reversed(shots) if clip.expression == "fear"]
    fear = [shot for clip in strongest_first for shot in shots[clip]]
    calm_paths = [clip.path for clip in strangers_clips if clip.emotion == "calm"]
    stranger = [_Shot(picture) for path in calm_paths for picture in pictures_at_ticks(path)]
    return _Acting(
        calm=resting[: _ticks(CALM_S)],
        fear=fear[: _ticks(FEAR_S)],
        afterwards=resting[-_ticks(AFTERWARDS_S) :],
        stranger=stranger[: _ticks(CALM_S)],
    )


def record_scenes(
    clips: list[Clip], features: Features, recorder: Recorder, names: Sequence[str] = ()
) -> dict[str, dict[int, Story]]:
    """By name and by actor: those of these `names`, or all."""
    stories: dict[str, dict[int, Story]] = {}
    by_actor: dict[int, list[Clip]] = {}
    for clip in clips:
        by_actor.setdefault(clip.actor, []).append(clip)
    for actor, theirs in tqdm(by_actor.items(), "scenes", disable=None, leave=False):
        partner = actor + 1 if actor % 2 else actor - 1  # with 16 or 18 actors, of the same fold
        strangers_clips = by_actor.get(partner, [])
        key = [file_hash(clip.path) for clip in theirs + strangers_clips]
        acting = _acting(theirs, strangers_clips, recorder)
        for name, scene in _scenes(acting, np.random.default_rng(actor)).items():
            if names and name not in names:
                continue
            frames = recorder.observe(recorder.video((key, name), scene.pictures), features)
            start_s = len(scene.before) * GRID_S
            end_s = start_s + len(scene.fear) * GRID_S
            stories.setdefault(name, {})[actor] = Story(frames, start_s, end_s)
    return stories


def scene_figures(scenes: dict[str, dict[int, Story]], cascades: Cascades) -> Figures:
    figures: Figures = {}
    for name, stories in scenes.items():
        outcomes = [play(story, cascades[actor]) for actor, story in stories.items()]
        figures[name] = {
            "alert during the fear": share([outcome.alerted for outcome in outcomes]),
            "median delay": median_delay(outcomes),
            "alerts elsewhere": sum(outcome.alerts_elsewhere for outcome in outcomes),
            "fear neither alerted nor unknown": sum(o.went_unnoticed for o in outcomes),
            "raised before the fear": _raised_before(outcomes),
        }
    if "then a stranger" in scenes:
        stories = scenes["then a stranger"]
        figures["the stranger inherits the track"] = share([*map(_inherits, stories.values())])
    return figures


def _raised_before(outcomes: Iterable[Outcome]) -> str:
    statuses = [status for outcome in outcomes for status in outcome.before.elements()]
    scored = [status for status in statuses if status in ("calm", "elevated", "alert")]
    return share([status != "calm" for status in scored])


def _inherits(story: Story) -> bool:
    """Whether a face after the fear is judged under a track from during it."""
    frightened_tracks = set()
    for frame in story.frames:
        tracks = {observed.face.track for observed in frame.faces if observed.settled}
        if story.is_during(frame.t):
            frightened_tracks |= tracks
        elif frame.t >= story.end_s and tracks & frightened_tracks:
            return True
    return False
