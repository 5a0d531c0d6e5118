"""From a blank card to a running service: provision, image, flash, install, update, doctor."""
