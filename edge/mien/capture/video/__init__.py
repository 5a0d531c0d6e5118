"""Video files, from their bytes to upright frames at their true times."""
