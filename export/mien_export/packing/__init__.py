"""From trained weights to a bundle: prune, quantize, compress the bank, and check the result."""
