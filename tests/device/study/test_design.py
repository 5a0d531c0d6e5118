"""Reading a table of spans."""

import math

import pytest

from mien.analysis.settings import Analysis
from mien.common.errors import MienError
from mien.study.design import Design
from mien.study.settings import Settings

PATHS = ["day 1/Zoë.mp4", "day 1/b.mov", "day 2/b.mov"]
TABLE = """recording,participant,condition,start,end,baseline,face
Zoë.mp4,Zoë,rest,0,12.5,yes,
Zoë.mp4,Zoë,stress,12.5,75,,
day 1/b.mov,007,rest,,,yes,left
day 2/b.mov,007,stress,5,,,right
"""


@pytest.fixture
def read(bundle, tmp_path):
    def read(content):
        table = tmp_path / "spans.csv"
        table.write_bytes(content if isinstance(content, bytes) else content.encode())
        takes = Design(table, PATHS, Settings(bundle, Analysis())).takes
        return [(s.person, s.condition, s.start_s, s.end_s, take) for s, take in takes.items()]

    return read


def test_a_participants_baseline_serves_their_other_recordings(read):
    _, stress, _, elsewhere = read(TABLE)

    assert stress[:4] == ("Zoë", "stress", 12.5, 75)
    assert (stress[4].baseline.video, stress[4].baseline.end_s) == (PATHS[0], 12.5)
    *cells, take = elsewhere
    assert cells == ["007", "stress", 5, math.inf]
    assert (take.face, take.baseline.video, take.baseline.face) == ("right", PATHS[1], "left")


def test_a_condition_called_baseline_is_one_unless_rows_are_marked(read):
    named = TABLE.replace("rest", "Baseline")

    assert all(take.baseline for *_, take in read(named.replace("yes", "")))
    assert not any(take.baseline for *_, take in read(named.replace("yes", "no")))


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace(",", ";").replace("12.5", "12,5").replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace("start,end", "start (min:sec),end (hh:mm:ss.ms)"),
        TABLE.replace(",,,", ",NA,NA,").replace("75,,", "75,NA,NA"),
        TABLE.replace("face", "face,note").replace("75,,", '75,,,"late,\nand tired"'),
        TABLE.replace(",", "\t").encode("utf-16"),
        "\ufeffStudy 4,,,,\n,,,,\n" + TABLE.replace("\n", "\n,,,,\n"),
        TABLE.replace("75", "1:15").replace("start", "Onset (s)").replace("yes", "TRUE"),
        TABLE.replace("recording,participant", "Video,Subject ID").replace("/", "\\"),
        TABLE.replace("Zoë.mp4", "zoe\u0308").replace("b.mov", "B.MOV"),
        TABLE.replace("Zoë,stress", "ZOË\u00a0,stress").replace("007,rest", "007,Rest\u200b"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == read(TABLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("day 2/b.mov", "b.mov", "row 5: 'b.mov' may be day 1/b.mov or day 2/b.mov"),
        ("day 2/b.mov", "c.mov", "row 5: no recording 'c.mov'"),
        ("12.5,75", "12,75", "row 3: overlaps row 2"),
        ("Zoë,stress", ",stress", "row 3: no participant"),
        ("Zoë,stress", "Al,stress", "row 3: has Al where row 2 has Zoë"),
        ("75,,", "75,,left", "row 3: gives Zoë another face"),
        ("75,,", "75,yes,", "row 2: its baseline may be row 2 or 3"),
        ("75,,", "75,perhaps,", "row 3: baseline is 'perhaps'"),
        ("start", "start (min)", "want seconds"),
        ("start", "start (in minutes)", "want seconds"),
        ("end", "end [mm.ss]", "want seconds"),
        ("end", "end (hh:mm)", "want seconds"),
        ("75,,", '75,,"', "holds other rows; close its quotes"),
        ("condition", "group", "no column 'condition'"),
        (TABLE.partition("\n")[2], "", "has no row"),
    ],
)
def test_a_faulty_table_names_the_row_or_the_cause(read, old, new, message):
    with pytest.raises(MienError, match=message):
        read(TABLE.replace(old, new))
