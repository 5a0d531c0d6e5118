"""The live page, and the server that it shares with the metrics. Begin at `page.py`."""
