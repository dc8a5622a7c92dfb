"""A timed transcript as sentence-sized passages, whatever the length of its cues."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stepgist.records import Segment

_MOST_WORDS = 20
_PAUSE_SECONDS = 1.5
# A cue may stay on screen long after its words were said.
_SLOWEST_SECONDS_A_WORD = 0.8
_SENTENCE_END = re.compile(r"""[.!?]["')”’]*$""")


class Word(NamedTuple):
    start: float
    end: float
    text: str


def passages(segments: Sequence[Segment]) -> list[Segment]:
    """Together they hold every word once."""
    return [
        Segment(start=own[0].start, end=own[-1].end, text=" ".join(word.text for word in own))
        for sentence in _sentences(_words(segments))
        for own in _pieces(sentence)
    ]


def _pieces(words: list[Word]) -> Iterator[list[Word]]:
    """Halves a long sentence, at a comma near its middle if it has one."""
    if len(words) <= _MOST_WORDS:
        yield words
        return
    middle = len(words) // 2
    near = range(middle - _MOST_WORDS // 4, middle + _MOST_WORDS // 4 + 1)
    commas = [place for place in near if words[place - 1].text.endswith((",", ";", ":"))]
    cut = min(commas, key=lambda place: abs(place - middle), default=middle)
    yield from _pieces(words[:cut])
    yield from _pieces(words[cut:])


def _words(segments: Sequence[Segment]) -> Iterator[Word]:
    """Words share their cue's time evenly, up to where the next cue starts."""
    ordered = sorted(segments, key=lambda segment: segment.start)
    for segment, following in zip(ordered, [*ordered[1:], None], strict=False):
        words, start = segment.text.split(), segment.start
        end = min(segment.end, following.start) if following else segment.end
        pace = min(max(end - start, 0) / max(len(words), 1), _SLOWEST_SECONDS_A_WORD)
        for place, text in enumerate(words):
            yield Word(start + place * pace, start + (place + 1) * pace, text)


def _sentences(words: Iterator[Word]) -> Iterator[list[Word]]:
    sentence: list[Word] = []
    for word in words:
        last = sentence[-1] if sentence else None
        if last and (_SENTENCE_END.search(last.text) or word.start - last.end > _PAUSE_SECONDS):
            yield sentence
            sentence = []
        sentence.append(word)
    if sentence:
        yield sentence
