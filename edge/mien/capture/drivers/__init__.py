"""One module for each kind of camera. `interface.py` says what a driver must do."""
