"""How well a face can be read, and the reasons why one cannot be."""

from typing import Literal

Unreadable = Literal["too_small", "turned_away", "too_dark", "still_image"]
