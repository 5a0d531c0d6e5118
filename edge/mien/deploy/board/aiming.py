"""Looking through a camera for some seconds, to say how to aim and light it."""

import statistics
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from mien.analysis.face.measure import MAX_PITCH_DEG, MAX_YAW_DEG
from mien.analysis.imaging.inference import Models
from mien.analysis.pipeline import Pipeline
from mien.analysis.records.observation import GRID_S
from mien.analysis.records.results import Face, Result
from mien.capture.cameras import ROTATIONS_DEG, camera_feed, rotated
from mien.capture.config import CameraConfig
from mien.capture.feed import Feed, FeedEnded, FileFeed
from mien.capture.frame import Frame
from mien.capture.live import FIRST_PICTURE_WITHIN_S
from mien.common.arrays import Pixels
from mien.common.errors import MienError
from mien.runtime.config import Config
from mien.runtime.controls_file import ControlsFile
from mien.web.hints import advice, code_of

LEAST_READ_SHARE = 0.5
# Advice that holds for less of the time is about a blink or a glance.
LEAST_ADVISED_SHARE = 0.25
LEAST_FPS = 3.0
SCORED_WITHIN_S = 4.0
# Of the angles at which a face is no longer read. Past this, an ordinary glance would reach them.
COMFORTABLE_ANGLE_SHARE = 0.6
COMFORTABLE_ROLL_DEG = 30.0
UPRIGHT_WITHIN_DEG = 45.0
# A face whose centre is this near to an edge, as a share of the picture, leaves it by leaning.
EDGE_SHARE = 0.15
_POLL_S = 0.05
_FULL_TURN_DEG = 360


def frames_of(config: Config, duration_s: float) -> Generator[Frame, None, None]:
    """Those that alerts depend on, from the first until `duration_s` after it."""
    with closing(_open(config)) as feed:
        feed.ticks_only = True
        try:
            frame = first = _next_frame(feed, config)
            while frame.t - first.t <= duration_s:
                yield frame
                frame = _next_frame(feed, config)
        except FeedEnded:
            return


def _open(config: Config) -> Feed:
    if isinstance(config.source, Path):
        return FileFeed(config.source, fast=True)
    return camera_feed(config.source, config.camera)


def _next_frame(feed: Feed, config: Config) -> Frame:
    deadline_s = feed.now_s() + 2 * FIRST_PICTURE_WITHIN_S
    while True:
        if frame := feed.next_frame(_POLL_S):
            return frame
        if feed.fault or feed.now_s() > deadline_s:
            raise MienError(f"{config.source} {feed.fault or 'gives no picture'}")


@dataclass
class _Look:
    """What was seen. `faces` has the largest face of each frame that has one."""

    first: Frame
    last: Frame
    frame_count: int = 0
    faces: list[Face] = field(default_factory=list)
    hints: Counter[str] = field(default_factory=Counter)

    def add(self, frame: Frame, result: Result, *, is_crowded: bool) -> None:
        self.last = frame
        self.frame_count += 1
        self.faces += result.people[:1]
        self.hints.update(advice(frame.pixels_bgr, result, "crowded" if is_crowded else None))

    @property
    def span_s(self) -> float:
        return self.last.t - self.first.t

    @property
    def read_share(self) -> float:
        return sum(map(_is_read, self.faces)) / self.frame_count

    @property
    def usual_hints(self) -> list[str]:
        least = LEAST_ADVISED_SHARE * self.frame_count
        ranked = self.hints.most_common()
        usual = [hint for hint, count in ranked if count >= least]
        if usual or self.read_share >= LEAST_READ_SHARE:
            return usual
        return [hint for hint, _ in ranked]


def check_face(config: Config, duration_s: float) -> str:
    """Returns how well a face was read, or raises why it was not. Each further line is advice."""
    # With the zones that were drawn on the page, in which the device would see nobody.
    settings = ControlsFile(config.state_folder, config.adjustable).read().settings
    pipeline = Pipeline(config.bundle, settings, models=Models(config.delegate))
    look = _look(config, pipeline, duration_s)
    _check_rate(look)
    if turn_deg := _turn_needed_deg(look, pipeline):
        # Such a face may be read once it is found, but it is found less surely.
        raise MienError(_turning_advice(turn_deg, config.camera))
    verdict = f"was read in {look.read_share:.0%} of the pictures"
    lines = [*look.usual_hints, *_aiming_advice(look)]
    if look.read_share < LEAST_READ_SHARE:
        raise MienError("\n".join([verdict, *lines]))
    if look.span_s >= SCORED_WITHIN_S and all(map(_awaits_score, look.faces)):
        raise MienError("did not move, so it may be a portrait; blink or speak, and try again")
    width_px = statistics.median(face.box[2] for face in look.faces)
    return "\n".join([f"{verdict}, and is {width_px:.0f} pixels wide", *lines])


def _look(config: Config, pipeline: Pipeline, duration_s: float) -> _Look:
    look = None
    for frame in frames_of(config, duration_s):
        look = look or _Look(first=frame, last=frame)
        result = pipeline.step(frame.pixels_bgr, frame.t)
        look.add(frame, result, is_crowded=pipeline.is_crowded)
    if look is None:
        raise MienError(f"{config.source} gives no picture")
    return look


def _is_read(face: Face) -> bool:
    return face.expression is not None and code_of(face) is None


def _awaits_score(face: Face) -> bool:
    return face.anxiety is not None and face.anxiety.score is None


def _check_rate(look: _Look) -> None:
    """A frame's index counts the camera's frames, also those that this machine did not take."""
    frame_count = look.last.index - look.first.index
    if frame_count < LEAST_FPS * (look.span_s - GRID_S):
        raise MienError(
            f"the camera gives {frame_count / look.span_s:.1f} pictures a second, and alerts need"
            f" {1 / GRID_S:.0f}; raise its rate, lower its resolution, or use its stream"
        )


def _turn_needed_deg(look: _Look, pipeline: Pipeline) -> int:
    """The clockwise turn that sets the picture upright. It is 0 if that is not the trouble."""
    if look.read_share >= LEAST_READ_SHARE and _is_upright(look.faces[-1]):
        return 0
    for turn_deg in (0, *ROTATIONS_DEG):
        if _shows_upright_face(rotated(look.last.pixels_bgr, turn_deg), pipeline):
            return turn_deg
    return 0


def _shows_upright_face(pixels: Pixels, pipeline: Pipeline) -> bool:
    pipeline.close()
    faces = pipeline.step(pixels, t=0.0).faces
    return any(_is_read(face) and _is_upright(face) for face in faces)


def _is_upright(face: Face) -> bool:
    return face.head is not None and abs(face.head.roll) < UPRIGHT_WITHIN_DEG


def _turning_advice(turn_deg: int, camera: CameraConfig) -> str:
    # The flip comes after the rotation, and a mirror turns the other way round.
    unflipped_deg = turn_deg if camera.flip == "none" else -turn_deg
    rotate_deg = (camera.rotate + unflipped_deg) % _FULL_TURN_DEG
    return f"is not upright; set camera.rotate = {rotate_deg}"


def _aiming_advice(look: _Look) -> list[str]:
    """Which way to move the camera, from where the face was and pointed most of the time."""
    heads = [face.head for face in look.faces if face.head]
    if len(heads) < LEAST_ADVISED_SHARE * look.frame_count:
        return []
    yaw_deg = statistics.median(head.yaw for head in heads)
    pitch_deg = statistics.median(head.pitch for head in heads)
    roll_deg = statistics.median(head.roll for head in heads)
    lines = []
    if abs(pitch_deg) > COMFORTABLE_ANGLE_SHARE * MAX_PITCH_DEG:
        side, verb = ("below", "raise") if pitch_deg > 0 else ("above", "lower")
        lines.append(f"The face is seen from {abs(pitch_deg):.0f}° {side}: {verb} the camera.")
    if abs(yaw_deg) > COMFORTABLE_ANGLE_SHARE * MAX_YAW_DEG:
        lines.append(
            f"The face is seen from {abs(yaw_deg):.0f}° aside: move the camera toward what the"
            " person looks at."
        )
    if abs(roll_deg) > COMFORTABLE_ROLL_DEG:
        lines.append(f"The face leans by {abs(roll_deg):.0f}°: set the camera level.")
    return lines + _framing_advice(look)


def _framing_advice(look: _Look) -> list[str]:
    height_px, width_px = look.last.pixels_bgr.shape[:2]
    boxes = [face.box for face in look.faces]
    across = statistics.median(left + width / 2 for left, _, width, _ in boxes) / width_px
    down = statistics.median(top + height / 2 for _, top, _, height in boxes) / height_px
    distances = {"left": across, "right": 1 - across, "top": down, "bottom": 1 - down}
    return [
        f"The face is near the picture's {edge} edge: turn the camera that way."
        for edge, distance in distances.items()
        if distance < EDGE_SHARE
    ]
