"""The names of the files in a recording's folder of results."""

import re
from pathlib import Path

RECORD = "record.json"
FRAME_LINES = "frames.jsonl"
FRAME_TABLE = "frames.csv"
SUMMARY = "summary.html"
ANNOTATED_VIDEO = "annotated.mp4"
_ANNOTATED = re.compile(r"annotated(-\d+)?\.(mp4|jpg)")


def annotated_photo(page: int) -> str:
    """Pages count from 1."""
    return "annotated.jpg" if page == 1 else f"annotated-{page}.jpg"


def is_annotated_name(name: str) -> bool:
    return bool(_ANNOTATED.fullmatch(name))


def is_annotated_copy(path: str) -> bool:
    """Whether mien made it. Results often lie among the recordings, and are none of them."""
    return is_annotated_name(Path(path).name) and Path(path).with_name(RECORD).exists()
