"""What marking alerts gains and costs: an actor's one statement is taught, and the other tested.

Every false alert of the taught statement is marked together, as they would be over time.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from mien.analysis.anxiety.cascade import Cascade
from mien.analysis.anxiety.corrector import Correction, Corrector
from mien.analysis.expression.features import Features
from mien.analysis.judging import Judge
from mien.analysis.records.frames import ObservedFrame
from mien.analysis.records.observation import GRID_S
from mien.common.control import Sensitivity
from mien_export.datasets.ravdess import Clip, reel
from mien_export.evaluation.alerts.folds import Cascades
from mien_export.evaluation.alerts.stories import Story
from mien_export.evaluation.counts import Figures, share
from mien_export.training.footage.acted import STUDIO, record_takes
from mien_export.training.footage.recorder import Recorder

FALSE_EMOTIONS = ("surprised", "sad", "angry")
FEAR = "fearful"
OTHER_STATEMENT = {1: 2, 2: 1}


class Sitting(NamedTuple):
    actor: int
    room: int
    statement: int


# A reel for each emotion.
Sittings = dict[Sitting, dict[str, Story]]


def record_sittings(
    clips: Sequence[Clip], rooms: int, features: Features, recorder: Recorder
) -> Sittings:
    sittings: Sittings = {}
    for take in record_takes(clips, rooms, recorder):
        observed = recorder.observe(take.frames, features)
        frames = {clip: observed[span] for clip, span in take.spans.items()}
        sittings |= sittings_in(frames, take.room)
    return sittings


def sittings_in(take: Mapping[Clip, Sequence[ObservedFrame]], room: int) -> Sittings:
    actor = next(iter(take)).actor
    sittings: Sittings = {}
    for statement in OTHER_STATEMENT:
        clips = [clip for clip in take if clip.sentence == statement]
        sittings[Sitting(actor, room, statement)] = {
            emotion: _cut_together(take, reel(clips, actor, emotion), emotion)
            for emotion in (*FALSE_EMOTIONS, FEAR)
        }
    return sittings


def _cut_together(
    take: Mapping[Clip, Sequence[ObservedFrame]], order: list[Clip], emotion: str
) -> Story:
    cut = [(clip, frame) for clip in order for frame in take[clip]]
    frames = [replace(frame, t=index * GRID_S) for index, (_, frame) in enumerate(cut)]
    during_s = [index * GRID_S for index, (clip, _) in enumerate(cut) if clip.emotion == emotion]
    return Story(frames, min(during_s, default=0.0), max(during_s, default=-GRID_S) + GRID_S)


def alerts_in(
    story: Story,
    cascade: Cascade,
    sensitivity: Sensitivity,
    corrections: Sequence[Correction] = (),
) -> list[Correction]:
    """Each alert that starts during the emotion, as it would be if it were marked wrong."""
    judge = Judge(cascade, sensitivity)
    judge.corrector = Corrector(corrections) if corrections else None
    alerts = []
    for result in judge.replay(story.frames):
        for event in result.events:
            stretch = judge.stretch_of(event.id)
            if stretch and story.is_during(event.t):
                alerts.append(Correction("wrong", stretch.windows))
    return alerts


class _Trial:
    """`alerts` are those of each sitting and emotion before anything is marked."""

    def __init__(self, sittings: Sittings, cascades: Cascades, sensitivity: Sensitivity) -> None:
        self._sittings = sittings
        self._cascades = cascades
        self._sensitivity = sensitivity
        self._alerts = {
            (sitting, emotion): alerts_in(story, cascades[sitting.actor], sensitivity)
            for sitting, stories in sittings.items()
            for emotion, story in stories.items()
        }

    def marked_wrong(self, taught: Sitting) -> list[Correction]:
        return [alert for emotion in FALSE_EMOTIONS for alert in self._alerts[taught, emotion]]

    def marked_both_ways(self, taught: Sitting) -> list[Correction]:
        right = [alert._replace(verdict="right") for alert in self._alerts[taught, FEAR]]
        return self.marked_wrong(taught) + right

    def from_other_networks(self, taught: Sitting) -> list[Correction]:
        return [alert._replace(has_features=False) for alert in self.marked_wrong(taught)]

    def of_everybody_else(self, taught: Sitting) -> list[Correction]:
        others = {taught._replace(actor=sitting.actor) for sitting in self._sittings} - {taught}
        return [alert for other in sorted(others) for alert in self.marked_wrong(other)]

    def figures(
        self, taught_sittings: Iterable[Sitting], teach: Callable[[Sitting], list[Correction]]
    ) -> Figures:
        removed = []
        lost = []
        for taught in taught_sittings:
            tested = taught._replace(statement=OTHER_STATEMENT[taught.statement])
            corrections = teach(taught)
            for emotion in FALSE_EMOTIONS:
                if self._alerts[taught, emotion] and self._alerts[tested, emotion]:
                    removed.append(self._is_quiet(tested, emotion, corrections))
            if self._alerts[tested, FEAR]:
                lost.append(self._is_quiet(tested, FEAR, corrections))
        return {"repeats removed": share(removed), "true alerts lost": share(lost)}

    def _is_quiet(self, tested: Sitting, emotion: str, corrections: list[Correction]) -> bool:
        story = self._sittings[tested][emotion]
        return not alerts_in(story, self._cascades[tested.actor], self._sensitivity, corrections)


def correction_figures(sittings: Sittings, cascades: Cascades) -> Figures:
    studio = {sitting: stories for sitting, stories in sittings.items() if sitting.room == STUDIO}
    rooms = [sitting for sitting in sittings if sitting.room != STUDIO]
    normal = _Trial(sittings, cascades, "normal")
    high = _Trial(studio, cascades, "high")

    figures: Figures = {}
    for statement in OTHER_STATEMENT:
        taught = [sitting for sitting in studio if sitting.statement == statement]
        figures[f"statement {statement} taught"] = normal.figures(taught, normal.marked_wrong)
    return figures | {
        "at high sensitivity": high.figures(studio, high.marked_wrong),
        "true alerts marked right too": normal.figures(studio, normal.marked_both_ways),
        "by the states alone": normal.figures(studio, normal.from_other_networks),
        "only the other actors' marked": normal.figures(studio, normal.of_everybody_else),
        "in made-up rooms": normal.figures(rooms, normal.marked_wrong),
        "in made-up rooms, marked right too": normal.figures(rooms, normal.marked_both_ways),
    }
