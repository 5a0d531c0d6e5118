"""RAVDESS's video clips, whose names carry their labels."""

import re
from dataclasses import dataclass
from pathlib import Path

from mien.common.errors import MienError

EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")
# As FER+ names them; it has no calm.
EXPRESSIONS = ("neutral", "neutral", "happiness", "sadness", "anger", "fear", "disgust", "surprise")
# No trained part ever sees these two, so that end-to-end tests meet strangers.
HELD_OUT_ACTORS = (17, 18)
_NAME = re.compile(r"02-01-0([1-8])-0([12])-0([12])-0[12]-(\d\d)\.mp4", re.IGNORECASE)


@dataclass(frozen=True)
class Clip:
    path: Path
    actor: int
    emotion: str
    strong: bool
    sentence: int

    @property
    def expression(self) -> str:
        return EXPRESSIONS[EMOTIONS.index(self.emotion)]


def read_ravdess(folder: Path) -> list[Clip]:
    """The video-only speech clips under `folder`, by actor, in name order."""
    clips = [
        Clip(path, int(match[4]), EMOTIONS[int(match[1]) - 1], match[2] == "2", int(match[3]))
        for path in folder.rglob("*")
        if (match := _NAME.fullmatch(path.name))
    ]
    if not clips:
        raise MienError(
            f"{folder}: want RAVDESS clips in it, named like 02-01-06-01-01-01-03.mp4; set the"
            " recipe's ravdess.path, or ravdess.use = false for a bundle without alerts"
        )
    return sorted(clips, key=lambda clip: (clip.actor, clip.path.name))


def reel(clips: list[Clip], actor: int, middle: str = "fearful") -> list[Clip]:
    """An actor's neutral, calm, happy and `middle` clips, then the calm ones again."""
    return [
        clip
        for emotion in ("neutral", "calm", "happy", middle, "calm")
        for clip in clips
        if clip.actor == actor and clip.emotion == emotion
    ]
