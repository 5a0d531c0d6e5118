"""Pieces of the messages that users read."""

NAMED_IN_A_MESSAGE = 5


def first_line_of(error: Exception) -> str:
    """Enough of another library's error to name the cause."""
    first_line, _, _ = str(error).strip().partition("\n")
    return f"{type(error).__name__}: {first_line}"


def first_few(names: list[str]) -> str:
    shown = "; ".join(names[:NAMED_IN_A_MESSAGE])
    more = len(names) - NAMED_IN_A_MESSAGE
    return f"{shown}; and {more} more" if more > 0 else shown
