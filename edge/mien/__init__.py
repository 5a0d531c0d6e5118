"""mien: a private sensor for facial expression and signs of anxiety."""

import importlib
from typing import TYPE_CHECKING

from mien.common.errors import MienError

if TYPE_CHECKING:
    from mien.analysis.pipeline import Pipeline
    from mien.analysis.settings import Analysis

__all__ = ["Analysis", "MienError", "Pipeline"]
__version__ = "0.1.0"

# Loaded on demand, so that the command line can set OpenCV up before it loads, or do without it.
_MODULE_OF = {"Analysis": "mien.analysis.settings", "Pipeline": "mien.analysis.pipeline"}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'mien' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_OF[name]), name)
