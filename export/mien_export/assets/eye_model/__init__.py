"""Trains the eye network, by distilling the iris model. No labels are needed."""
