"""`make bench`: mien beside its peers, on the same frames and the same core, in one run."""
