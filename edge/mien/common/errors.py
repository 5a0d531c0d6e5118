"""The one exception type that users are meant to see."""


class MienError(ValueError):
    """A fault that the user can mend. The message is one line: the cause, then the remedy."""
