"""The cue: what every reader of a timed format gives."""

from collections.abc import Sequence
from typing import NamedTuple

_WORDS_A_SECOND = 2.5


class Cue(NamedTuple):
    """Lines without markup, and their time in seconds."""

    start: float
    end: float
    lines: list[str]


def cues_with_ends(rows: Sequence[tuple[float, float | None, list[str]]]) -> list[Cue]:
    """A row without an end lasts until the next starts, or as long as it takes to say."""
    cues = []
    for number, (start, end, lines) in enumerate(rows, 1):
        if end is None and number < len(rows) and rows[number][0] > start:
            end = rows[number][0]
        elif end is None:
            end = start + sum(len(line.split()) for line in lines) / _WORDS_A_SECOND
        cues.append(Cue(start, end, lines))
    return cues
