"""Cutting, comparing and describing pictures, and running a model on one."""
