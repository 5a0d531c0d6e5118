"""From a recording's frames to its signs, and to totals over any span of it."""
