"""The makers of the small files that ship with mien, beside its bundle."""
