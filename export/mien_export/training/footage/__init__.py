"""What the camera's correction and the cascade learn from, as the device would observe it."""
