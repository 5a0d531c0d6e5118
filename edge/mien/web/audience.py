"""Which pages are open, and whether anybody is looking at one."""

import math
import threading
import time

# A visible page asks for a picture several times a second.
VISIBLE_LASTS_S = 3.0
# A browser slows a hidden page's timers to one a minute, or stops them.
HIDDEN_LASTS_S = 600.0


class Audience:
    """Pages are heard on the server's threads, and asked after on the loop's.

    Each page has an id that it made up. One that goes silent counts as closed after a while.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watched_until_s = -math.inf
        self._hidden_until_s: dict[str, float] = {}

    def is_watching(self) -> bool:
        return time.monotonic() < self._watched_until_s

    def has_open_page(self) -> bool:
        with self._lock:
            self._forget_silent_pages()
            return self.is_watching() or bool(self._hidden_until_s)

    def page_is_visible(self, page_id: str) -> None:
        with self._lock:
            self._watched_until_s = time.monotonic() + VISIBLE_LASTS_S
            self._hidden_until_s.pop(page_id, None)

    def page_is_hidden(self, page_id: str) -> None:
        with self._lock:
            self._forget_silent_pages()
            self._hidden_until_s[page_id] = time.monotonic() + HIDDEN_LASTS_S

    def page_is_closed(self, page_id: str) -> None:
        with self._lock:
            self._hidden_until_s.pop(page_id, None)

    def _forget_silent_pages(self) -> None:
        now_s = time.monotonic()
        self._hidden_until_s = {
            page_id: until_s for page_id, until_s in self._hidden_until_s.items() if until_s > now_s
        }
