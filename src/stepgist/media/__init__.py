"""Reads pictures, sound and subtitles from files."""
