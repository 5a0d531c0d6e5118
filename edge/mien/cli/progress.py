"""A progress bar. It has no thread of its own, since workers are forked beside it."""

import math
import time

from rich.console import Console
from rich.progress import Progress

REDRAW_S = 0.2
# The parts of a file may add up to just under one.
_ROUNDING = 1e-6


class ProgressBar:
    def __init__(self, files: int, *, shown: bool) -> None:
        self._files = files
        self._shown = shown
        self._drawn_at_s = -math.inf
        self._progress = Progress(
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._progress.add_task("", total=files)

    def show(self, files_done: float) -> None:
        if not self._shown or time.monotonic() - self._drawn_at_s < REDRAW_S:
            return
        self._drawn_at_s = time.monotonic()
        words = f"{math.floor(files_done + _ROUNDING)} of {self._files} files"
        self._progress.update(self._task, completed=files_done, description=words)
        self._progress.start()
        self._progress.refresh()

    def clear(self) -> None:
        """Call it before anything else is written to the terminal. `show` draws the bar again."""
        if self._shown:
            self._progress.stop()
