"""From Observations to alerts. Nothing here sees a pixel or reads a clock."""
