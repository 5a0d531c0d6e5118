"""mien: a private sensor for facial expression and signs of anxiety."""

import pkgutil
from typing import TYPE_CHECKING

from mien.common.errors import MienError

if TYPE_CHECKING:
    from mien.analysis.pipeline import Pipeline
    from mien.analysis.settings import AnalysisFromPython as Analysis
    from mien.study.api import analyze, analyze_study

__all__ = ["Analysis", "MienError", "Pipeline", "analyze", "analyze_study"]
__version__ = "0.2.0"

# Loaded on demand, so that the command line can set OpenCV up before it loads, or do without it.
_LOADED_LATE = {
    "Analysis": "mien.analysis.settings:AnalysisFromPython",
    "Pipeline": "mien.analysis.pipeline:Pipeline",
    "analyze": "mien.study.api:analyze",
    "analyze_study": "mien.study.api:analyze_study",
}


def __getattr__(name: str) -> object:
    if name not in _LOADED_LATE:
        raise AttributeError(f"module 'mien' has no attribute {name!r}")
    return pkgutil.resolve_name(_LOADED_LATE[name])
