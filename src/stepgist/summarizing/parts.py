"""Cuts a transcript that is longer than a model's window into parts that fit."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from stepgist.records import Frames, Segment

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def split_text(text: str, count_tokens: Callable[[str], int], window: int) -> list[str]:
    """Parts of similar length that together hold every word, cut between sentences if possible."""
    total = count_tokens(text)
    if total <= window:
        return [text]
    # Pieces well under the window leave room to even the parts out.
    pieces = list(_pieces(text, count_tokens, window // 4))
    sizes = [count_tokens(f" {piece}") for piece in pieces]
    middles = [end - size / 2 for end, size in zip(accumulate(sizes), sizes, strict=True)]
    for count in range(math.ceil(total / window), len(pieces)):
        groups: list[list[str]] = [[] for _ in range(count)]
        share = sum(sizes) / count
        for piece, middle in zip(pieces, middles, strict=True):
            groups[int(middle / share)].append(piece)
        parts = [" ".join(group) for group in groups if group]
        if all(count_tokens(part) <= window for part in parts):
            return parts
    return pieces


def _pieces(text: str, count_tokens: Callable[[str], int], limit: int) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(text):
        if count_tokens(sentence) <= limit or len(sentence) == 1:
            yield sentence
            continue
        # Automatic captions have no full stops, and some scripts have no spaces.
        words = sentence.split()
        units, joiner = (words, " ") if len(words) > 1 else (list(sentence), "")
        for half in (units[: len(units) // 2], units[len(units) // 2 :]):
            yield from _pieces(joiner.join(half), count_tokens, limit)


def split_frames(
    frames: Frames | None, parts: Sequence[str], segments: Sequence[Segment]
) -> list[Frames | None]:
    """Each part's frames: those shown while it is spoken, or its share if nothing is timed."""
    if not frames:
        return [None] * len(parts)
    lengths = np.cumsum([len(part) for part in parts])
    cuts = lengths[:-1] / lengths[-1]
    if segments and frames.times is not None:
        spoken = np.cumsum([0, *(len(segment.text) for segment in segments)])
        starts = [*(segment.start for segment in segments), segments[-1].end]
        rows = np.searchsorted(frames.times, np.interp(cuts, spoken / spoken[-1], starts))
    else:
        rows = np.round(cuts * len(frames)).astype(int)
    return [frames.take(own) or None for own in np.split(np.arange(len(frames)), rows)]
