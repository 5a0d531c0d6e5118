"""The names of the files in a folder of results."""

import re
from pathlib import Path

# Of the whole study.
RECORDINGS = "recordings.csv"
PEOPLE = "people.csv"
EPISODES = "episodes.csv"
CONDITIONS = "conditions.csv"
DICTIONARY = "columns.csv"
METHODS = "methods.txt"
STUDY_PAGE = "study.html"
OVERVIEW = (RECORDINGS, PEOPLE, EPISODES, CONDITIONS, DICTIONARY, METHODS, STUDY_PAGE)
LOCK = ".lock"
DRAFTS = ".drafts"
# Results of recordings that are gone or have changed. They may be all that is left of them.
OUTDATED = "outdated"

# Of each recording.
RECORD = "record.json"
FRAME_LINES = "frames.jsonl"
FRAME_TABLE = "frames.csv"
FRAME_PARQUET = "frames.parquet"
SIGN_TABLE = "signs.csv"
FINDINGS = "findings.npz"
ELAN = "episodes.eaf"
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
