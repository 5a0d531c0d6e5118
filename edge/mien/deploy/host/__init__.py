"""What runs on the laptop: making cards, images and kits."""
