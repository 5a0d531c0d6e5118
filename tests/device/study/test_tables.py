"""Users' text stays text, in tables and on the summary page."""

import csv
import os

import cv2
from hypothesis import given
from hypothesis import strategies as st

from mien.study.tables.csv_text import csv_row
from studies import study

AWKWARD_TEXT = st.text(st.sampled_from('=+-@\t\r\n ",aé\udce9'), min_size=1)


@given(AWKWARD_TEXT, st.sampled_from(["source", "reason"]))
def test_text_in_a_cell_is_never_a_formula(text, column):
    ((cell, number),) = csv.reader([csv_row([column, "n"], {column: text, "n": -1.5})])

    assert cell.endswith(text.replace("\udce9", "\\udce9"))
    assert cell[0] not in "=+-@\t\r\n "
    assert number == "-1.5"


def test_a_files_name_is_never_markup(bundle, face, tmp_path):
    photo = tmp_path / os.fsdecode(b"<img src=x>\xe9.png")
    photo.write_bytes(cv2.imencode(".png", face)[1].tobytes())

    study(bundle, [photo], tmp_path, with_video=True)

    (page,) = tmp_path.glob("*/summary.html")
    assert "&lt;img" in page.read_text()
    assert "<img" not in page.read_text()
    assert study(bundle, [photo], tmp_path) == ([], [])
