"""`make train`: the networks, the vocabulary, the camera correction and the cascade."""
