"""Reads the words of subtitle, transcript and text files, and finds them beside a video."""
