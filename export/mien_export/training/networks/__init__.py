"""Dense-sparse-dense training of the expression networks."""
