"""Keeps the English of subtitles that give every cue in two languages."""

from collections.abc import Sequence

from stepgist.transcripts.language import foreign_language, is_more_like_english


def english_lines(turns: Sequence[list[str]]) -> list[list[str]]:
    """`turns` holds each cue's lines. They stay as they are unless most are in two languages."""
    pairs = [lines for lines in turns if len(lines) > 1]
    if len(pairs) < len(turns) / 2:
        return list(turns)
    top, bottom = (" ".join(lines[place] for lines in pairs) for place in (0, -1))
    above, below = foreign_language(top), foreign_language(bottom)
    other = above or below
    if not other or (above and below) or not is_more_like_english(bottom if above else top, other):
        return list(turns)

    def english(lines: list[str]) -> list[str]:
        # A short line tells little of its language, so its place decides where it can.
        sure = {0: not above, len(lines) - 1: not below} if len(lines) > 1 else {}
        return [
            line
            for place, line in enumerate(lines)
            if (sure[place] if place in sure else is_more_like_english(line, other))
        ]

    return list(map(english, turns))
