"""What every part of the workstation needs."""
