"""Transcripts: where they come from, and their lines."""
