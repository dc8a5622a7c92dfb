"""Scores for summaries."""
