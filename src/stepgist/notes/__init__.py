"""From a transcript's lines to notes, chapters, a title and a summary."""
