"""What the devices of one process have in common, beside their models."""

import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mien.common.files import make_private_folder
from mien.runtime.supervisor import Supervisor
from mien.web.config import ViewConfig

if TYPE_CHECKING:
    from mien.web.cameras import Device
    from mien.web.live_state import LiveState
    from mien.web.page import PageServer


class SharedPage:
    """The page is announced once, as soon as it has a device to show."""

    def __init__(self, server: "PageServer") -> None:
        self._server = server
        self._first_to_show = threading.Lock()

    @contextmanager
    def showing(self, device: "Device") -> Iterator["LiveState"]:
        with self._server.showing(device) as state:
            if self._first_to_show.acquire(blocking=False):
                # Not logged: the log's formatter would cut the token off.
                print(f"mien: {self._server.announcement}", file=sys.stderr, flush=True)
            yield state


class Shared(NamedTuple):
    page: SharedPage | None
    supervisor: Supervisor


@contextmanager
def shared_by(names: Sequence[str], view: ViewConfig, folder: Path | None) -> Iterator[Shared]:
    """The page's token may be kept in `folder`."""
    if view.address is None:
        yield Shared(None, Supervisor(names))
        return

    from mien.web.page import page_server  # Flask is loaded only for those who want the page

    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mien-")))
        with suppress(OSError):  # the device whose folder it is names the fault
            make_private_folder(folder)
        server = stack.enter_context(page_server(view, folder, names))
        yield Shared(SharedPage(server), Supervisor(names))
