"""From a face crop to expression scores."""
