"""Writes a Summary for people and programs."""
