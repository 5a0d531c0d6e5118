"""What happened in front of a camera: its alerts, and a row for each minute. No pictures."""
