"""From frames to results and events. Nothing here reads a clock or opens a socket."""
