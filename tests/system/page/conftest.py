"""The page in headless Chromium. Screenshots go to .cache/screenshots.

test_demo.py runs mien itself. The rest give the real server results that they make up.
"""

import threading

import pytest

from browsing import browser, open_page  # noqa: F401
from scripted_page import device  # noqa: F401


class Scene:
    """Shows its faces over and over, and obeys commands, as the loop would."""

    def __init__(self, scripted):
        self.faces = ()
        self.size = (640, 360)
        self.ended = threading.Event()
        self._device = scripted

    def play(self):
        while not self.ended.wait(0.1):
            self._device.obey()
            self._device.show(*self.faces, size=self.size)


@pytest.fixture
def scene(device):  # noqa: F811
    scene = Scene(device)
    with device.serving():
        thread = threading.Thread(target=scene.play)
        thread.start()
        yield scene
        scene.ended.set()
        thread.join()
