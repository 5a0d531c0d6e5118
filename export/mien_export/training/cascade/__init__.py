"""Training the anxiety cascade: on acted fear, or on a user's own labelled spans."""
