"""Turns media into transcripts and frame features."""
