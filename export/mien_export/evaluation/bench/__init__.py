"""`make bench`: mien beside its peers and beside another mien, on one core, in one run."""
