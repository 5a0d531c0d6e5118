"""Dense-sparse-dense training and distillation of the expression networks."""
