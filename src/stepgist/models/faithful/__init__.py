"""Holds what a model writes to what its source says. The checks are for English."""
