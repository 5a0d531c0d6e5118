"""From a frame to tracked faces and their measurements."""
