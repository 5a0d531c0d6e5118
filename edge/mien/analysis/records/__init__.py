"""The plain records that the parts of the analysis hand to each other, and to its users."""
