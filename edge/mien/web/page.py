"""Putting the live page together: its state, its requests, its token and its server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from mien.web.access import grant_access
from mien.web.app import Device, page_app
from mien.web.config import ServerConfig
from mien.web.live_state import LiveState
from mien.web.serving import serving


class LivePage(NamedTuple):
    """`state` is the loop's sink. The `announcement` may hold a token: print it, never log it."""

    state: LiveState
    announcement: str


@contextmanager
def live_page(config: ServerConfig, device: Device, state_dir: Path) -> Iterator[LivePage]:
    state = LiveState(device.pipeline)
    access = grant_access(config.token, state_dir)
    locked = config.model_copy(update={"token": access.token})
    with serving(page_app(device, state), locked, "view") as url:
        yield LivePage(state, f"the live page is at {url}{access.after_url}")
