"""Every table's columns, in their order, with their units and meanings.

The tables and the data dictionary are both made from these. New columns go last, for programs that
count them.
"""

from collections.abc import Iterable
from typing import NamedTuple

from mien.study.measures import head
from mien.study.measures.signs import BLINK_FPS, SIGNS, Sign
from mien.study.measures.totals import LEAST_WATCHED_SHARE
from mien.study.measures.usability import LITTLE_USABLE_SHARE

_STATE = "from -1 to 1"
_SHARE = "from 0 to 1"


class Column(NamedTuple):
    name: str
    kind: type
    unit: str
    meaning: str


def names_of(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]


def _with_cautions(meaning: str, *signs: Sign) -> str:
    cautions = " ".join(sign.caution for sign in signs if sign.caution)
    return f"{meaning}. {cautions}" if cautions else meaning


def _state(name: str, meaning: str) -> Column:
    return Column(name, float, _STATE, f"{meaning}; 0 on the average resting face")


_SOURCE = Column("source", str, "", "the recording's path, as it was given")
_FOLDER = Column("folder", str, "", "the recording's folder of results; join the tables on this")
_TRACK = Column("track", int, "", "the person's number within this recording; it is no identity")
_GAP = Column("gap_s", float, "s", "the time in gaps between frames")
_INTERVAL = (
    Column("start_s", float, "s", "when it starts"),
    Column("end_s", float, "s", "when it ends"),
    Column("duration_s", float, "s", "its length"),
)

_PLACE = (
    _SOURCE,
    Column("frame", int, "", "the frame's number, from 0"),
    Column("t", float, "s", "the time at which a player shows the frame"),
    Column("width", int, "px", "the frame's width"),
    Column("height", int, "px", "the frame's height"),
    _TRACK,
    Column("box_x", int, "px", "the left edge of the face"),
    Column("box_y", int, "px", "the top edge of the face"),
    Column("box_width", int, "px", "the face's width"),
    Column("box_height", int, "px", "the face's height"),
    Column("expression", str, "", "the label with the highest score"),
)
_HEAD = (
    Column("head_yaw", float, "deg", "from the line to the camera, toward the picture's left"),
    Column("head_pitch", float, "deg", "from the line to the camera, upward"),
    Column("head_roll", float, "deg", "clockwise in the picture"),
    Column("head_x", float, "m", "right of the camera's axis; estimated for an adult"),
    Column("head_y", float, "m", "below the camera's axis; estimated for an adult"),
    Column("head_z", float, "m", "from the camera; estimated for an adult and a 65° lens"),
)
_STATES = (
    _state("lip_open", "the gap between the lips"),
    _state("lip_stretch", "the mouth's width"),
    _state("lip_pout", "the lips' thickness"),
    _state("lip_corner_up", "the height of the mouth's corners"),
    _state("eye_open", "the eyes' opening"),
    _state("gaze_side", "the irises' place in the eyes, toward the picture's left"),
    _state("gaze_up", "the irises' height in the eyes"),
    _state("brow_raise", "the brows' height"),
    _state("brow_tighten", "how near the brows are to each other"),
    _state("brow_inner_up", "the height of the brows' inner ends over their outer ends"),
)
_GESTURE = (
    Column("hand_at_face", bool, "", "whether a hand is at the face; looked for twice a second"),
    Column("restless", float, _SHARE, "how much the hands and the upper body moved in 0.75 s"),
)
_ANXIETY = (
    Column("anxiety_status", str, "", "calibrating, calm, elevated, alert or unknown"),
    Column("anxiety_score", float, _SHARE, "signs of anxiety in about the last 2 s"),
    Column("anxiety_code", str, "", "why the status is unknown"),
    Column("anxiety_reason", str, "", "the signs that raised the score most"),
    Column("anxiety_personal", float, _SHARE, "how far that rests on the person's own baseline"),
)
_QUALITY = (
    Column("quality_eyes_hidden", bool, "", "whether the eyes are covered, or outside the frame"),
    Column("quality_mouth_hidden", bool, "", "whether the mouth is covered, or outside the frame"),
    Column(
        "quality_brightness", float, "from 0 to 255", "the grey level of the face's bright parts"
    ),
    Column("quality_blur_mm", float, "mm", "the blur, on an adult's face"),
    Column("quality_noise_share", float, _SHARE, "the noise, as a share of the face's contrast"),
    Column(
        "usable",
        bool,
        "",
        "whether the whole face can be read: with nothing hidden, and no hand at it",
    ),
)
_LENGTHS = (
    Column("gaze_yaw", float, "deg", "head and eyes together, as for head_yaw"),
    Column("gaze_pitch", float, "deg", "head and eyes together, as for head_pitch"),
    Column("eye_opening_mm", float, "mm", "between the lids, as both eyes' mean, for an adult"),
    Column("lip_gap_mm", float, "mm", "between the lips, for an adult"),
    Column("lip_thickness_mm", float, "mm", "of both lips together, for an adult"),
    Column("lip_width_mm", float, "mm", "between the mouth's corners, for an adult"),
    Column(
        "lip_red_mm",
        float,
        "mm",
        "the lips' height, times how much redder than skin they are; it is lower on dark skin",
    ),
)


def frame_columns(labels: tuple[str, ...]) -> list[Column]:
    scores = [
        Column(f"score_{label}", float, _SHARE, f"the score of {label}; a face's scores sum to 1")
        for label in labels
    ]
    return [*_PLACE, *scores, *_HEAD, *_STATES, *_GESTURE, *_ANXIETY, *_QUALITY, *_LENGTHS]


def wide_columns(landmarks: int, features: int) -> list[Column]:
    """Each stands for a numbered range."""
    point = f"point N, from 0 to {landmarks - 1}"
    landmark_columns = [
        Column("x_N", float, "px", f"{point}, from the picture's left edge"),
        Column("y_N", float, "px", f"{point}, from the picture's top edge"),
        Column("X_N", float, "mm", f"{point}, as for head_x"),
        Column("Y_N", float, "mm", f"{point}, as for head_y"),
        Column("Z_N", float, "mm", f"{point}, as for head_z"),
    ]
    feature = f"expression feature N, from 0 to {features - 1}; comparable within one bundle"
    columns = []
    if landmarks:
        columns += landmark_columns
    if features:
        columns.append(Column("feature_N", float, "", feature))
    return columns


SIGN_COLUMNS = (
    _SOURCE,
    _TRACK,
    Column("sign", str, "", _with_cautions(", ".join(sign.name for sign in SIGNS), *SIGNS)),
    *_INTERVAL,
)
EPISODE_COLUMNS = (
    _SOURCE,
    _TRACK,
    *_INTERVAL,
    Column("peak_score", float, _SHARE, "the alert's highest score"),
    Column("reason", str, "", "the signs that raised it"),
    Column("cause", str, "", "why it ended"),
    _FOLDER,
)

_TOTALS = (
    Column("duration_s", float, "s", "the time that frames cover: usable, unknown and empty"),
    Column("usable_s", float, "s", "the time with a whole face that can be read"),
    Column("unknown_s", float, "s", "the time in which every face is unreadable or partly hidden"),
    Column("empty_s", float, "s", "the time in which no face was found"),
    Column("scored_s", float, "s", "the time with an anxiety score"),
    Column("alerts", int, "", "the alerts that start here; empty if nothing was scored"),
    Column("alert_s", float, "s", "the time in alerts; empty if nothing was scored"),
    Column("mean_score", float, _SHARE, "the anxiety score's mean over the scored time"),
)
_NOTES_ON_TOTALS = (
    Column("mean_personal", float, _SHARE, "how far those scores rest on the person's baseline"),
    Column("unknown_code", str, "", "the cause of most of the unknown time"),
)


def _totals(labels: tuple[str, ...]) -> list[Column]:
    meaning = "of the time with an expression, the share in which {} led"
    shares = [Column(f"share_{label}", float, _SHARE, meaning.format(label)) for label in labels]
    return [*_TOTALS, *shares]


def _totals_of_sign(sign: Sign) -> list[Column]:
    watched = f"{sign.name}_watched_s"
    rate = f"{sign.noun} in a minute of {watched}: {sign.definition}"
    share = f"the share of {watched} in {sign.noun}"
    time = (
        f"the time in which {sign.noun} could have been seen; if it is under"
        f" {LEAST_WATCHED_SHARE:.0%} of usable_s, their rate and share are empty"
    )
    return [
        Column(f"{sign.name}_per_min", float, "1/min", _with_cautions(rate, sign)),
        Column(f"{sign.name}_share", float, _SHARE, _with_cautions(share, sign)),
        Column(watched, float, "s", time),
    ]


_SIGN_TOTALS = (
    *(column for sign in SIGNS for column in _totals_of_sign(sign)),
    Column("blink_mean_s", float, "s", f"a blink's mean length; it takes {BLINK_FPS} frames/s"),
    Column("head_deg_per_min", float, "deg/min", head.DEFINITION),
)


def recording_columns(labels: tuple[str, ...]) -> list[Column]:
    return [
        _SOURCE,
        *_totals(labels),
        _FOLDER,
        *_NOTES_ON_TOTALS,
        _GAP,
        Column("people", int, "", "its count of rows in people.csv"),
        Column("warnings", str, "", "what mien warned of as it read the recording"),
        *_SIGN_TOTALS,
    ]


def person_columns(labels: tuple[str, ...]) -> list[Column]:
    return [
        _SOURCE,
        _TRACK,
        Column("first_s", float, "s", "when they were first seen"),
        Column("last_s", float, "s", "when they were last seen"),
        Column("x", float, _SHARE, "their face's mean centre, across the picture"),
        Column("y", float, _SHARE, "their face's mean centre, down the picture"),
        Column("width", float, _SHARE, "their face's mean width, as a share of the picture's"),
        Column("height", float, _SHARE, "their face's mean height, as a share of the picture's"),
        *_totals(labels),
        _FOLDER,
        *_NOTES_ON_TOTALS,
        *_SIGN_TOTALS,
    ]


def condition_columns(labels: tuple[str, ...]) -> list[Column]:
    flag = (
        "why not to rely on the row: a fault, too little time, or that usable time and self-touch"
        f" together are no more than {LITTLE_USABLE_SHARE:.0%} of it"
    )
    return [
        Column("participant", str, "", "as first spelt in the table of spans"),
        Column("condition", str, "", "as first spelt in the table of spans"),
        Column("spans", int, "", "how many spans are pooled in this row"),
        Column("usable_share", float, _SHARE, "usable_s as a share of duration_s and gap_s"),
        Column("flag", str, "", flag),
        _GAP,
        *_totals(labels),
        *_NOTES_ON_TOTALS,
        *_SIGN_TOTALS,
    ]
