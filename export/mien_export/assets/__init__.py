"""The makers of the files that ship with mien: the sample clip and the reference face."""
