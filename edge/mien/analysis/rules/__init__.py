"""The user's own rules: an expression, a state or a gesture that is held for some time."""
