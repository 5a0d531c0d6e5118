"""A progress bar. It has no thread of its own, since workers are forked beside it."""

import math
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

REDRAW_S = 0.2
# The parts of a file may add up to just under one.
_ROUNDING = 1e-6


class ProgressBar:
    def __init__(self, files: int, *, shown: bool) -> None:
        self._files = files
        self._drawn_at_s = -math.inf
        self._progress = _new_progress(files) if shown else None

    def show(self, files_done: float) -> None:
        if self._progress is None or time.monotonic() - self._drawn_at_s < REDRAW_S:
            return
        self._drawn_at_s = time.monotonic()
        words = f"{math.floor(files_done + _ROUNDING)} of {self._files} files"
        (task,) = self._progress.task_ids
        self._progress.update(task, completed=files_done, description=words)
        self._progress.start()
        self._progress.refresh()

    def clear(self) -> None:
        """Call it before anything else is written to the terminal. `show` draws the bar again."""
        if self._progress is not None:
            self._progress.stop()


def _new_progress(files: int) -> "Progress":
    # Only here, so that a script that runs mien once for each photo does not wait for it to load.
    from rich.console import Console
    from rich.progress import Progress

    progress = Progress(
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    progress.add_task("", total=files)
    return progress
