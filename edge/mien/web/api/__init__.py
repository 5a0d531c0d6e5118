"""The requests that the page makes, by subject. Each may name its `camera`."""
