"""Programs that the benchmark runs with other venvs' Pythons. None imports mien_export."""

from pathlib import Path

FOLDER = Path(__file__).parent
