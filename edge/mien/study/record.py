"""record.json: what was found in one recording, and with what."""

from pydantic import BaseModel, Field, JsonValue

from mien.analysis.choice import Side

# Of seconds, shares and rates.
DIGITS = 3


class AlertEpisode(BaseModel):
    """One alert, from its start to its end."""

    track: int
    start_s: float
    end_s: float
    duration_s: float
    peak_score: float
    reason: str
    cause: str


class Totals(BaseModel):
    """Usable, unknown and empty add up to the duration. Means are over time and faces.

    `unknown_code` is the cause of most of the unknown time. Where nothing was scored, there is no
    count of `alerts`. `signs` are by their columns' names.
    """

    duration_s: float
    usable_s: float
    unknown_s: float
    empty_s: float
    scored_s: float
    alerts: int | None
    alert_s: float | None
    mean_score: float | None
    expression_shares: dict[str, float]
    mean_personal: float | None
    unknown_code: str | None
    signs: dict[str, float | None]


class PersonTotals(BaseModel):
    """One track. Its mean box is in shares of the picture, with its centre at `x` and `y`."""

    track: int
    first_s: float
    last_s: float
    x: float
    y: float
    width: float
    height: float
    totals: Totals


class SourceFile(BaseModel):
    """A file that was read. `quoted_path` is relative to the results folder.

    It is quoted as in a URL, so that JSON can hold a name whose bytes are not UTF-8.
    """

    quoted_path: str
    stamp: str


class AnyRecord(BaseModel):
    """The part that every version of mien writes."""

    settings: dict[str, JsonValue]


class Record(AnyRecord):
    """`fingerprint` is of the content of `files`: the recording, then any file for its baseline.

    `face` and `baseline` are what the settings or a table of spans chose for this recording.
    `track` is the chosen person's, or else the largest's. `staying_people` counts all who were
    more than passers-by, chosen or not.
    """

    source: str
    fingerprint: str
    files: list[SourceFile] = Field(min_length=1)
    time: str
    libraries: dict[str, str]
    face: Side | int | None
    baseline: str | None
    track: int | None
    staying_people: int
    totals: Totals
    gap_s: float
    people: list[PersonTotals]
    episodes: list[AlertEpisode]
    warnings: list[str]
