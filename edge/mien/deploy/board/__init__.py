"""What runs on the board, mostly as root: install, update, first boot and the doctor."""
