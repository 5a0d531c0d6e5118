"""The tables that a study gives: their columns, their rows and their formats."""
