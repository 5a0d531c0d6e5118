"""The maker of the small network that sees whether a face is covered, blurred or noisy."""
