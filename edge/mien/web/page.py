"""Putting the page together: its cameras, its requests, its token and its server."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mien.web.access import grant_access
from mien.web.app import page_app
from mien.web.cameras import Cameras, Device
from mien.web.config import ViewConfig
from mien.web.live_state import LiveState
from mien.web.serving import serving


@dataclass(frozen=True)
class PageServer:
    """The `announcement` may hold a token: print it, never log it."""

    announcement: str
    cameras: Cameras

    def showing(self, device: Device) -> AbstractContextManager[LiveState]:
        """Puts a device on the page for the time of a `with` block. Gives the sink for its loop."""
        return self.cameras.showing(device)


@contextmanager
def page_server(config: ViewConfig, state_dir: Path, names: Sequence[str]) -> Iterator[PageServer]:
    """One server for the devices of these `names`. The page opens with the first."""
    cameras = Cameras(names)
    access = grant_access(config, state_dir)
    locked = config.model_copy(update={"token": access.token})
    with serving(page_app(cameras), locked, "view", proxy=config.proxy) as url:
        yield PageServer(f"the live page is at {url}{access.after_url}", cameras)
