"""Cuts speech into lines: sentences, or the clauses of a sentence that runs on."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stepgist.results import Segment, Transcript

# Words. A longer sentence lacks full stops, as raw captions do.
LONGEST_SENTENCE = 60
# A cue may stay on screen long after its words were said.
_SLOWEST_SECONDS_A_WORD = 0.8
# Text without times gets those of steady speech, which only keep things in order.
_STEADY_SECONDS_A_WORD = 0.4
_PAUSE_SECONDS = 1.5
_SENTENCE_END = re.compile(r"""[.!?]["')”’]*$""")
_TITLE = re.compile(r"(?:Dr|Mr|Mrs|Ms|Prof|St|vs|e\.g|i\.e|approx|cf)\.", re.IGNORECASE)
# These end a sentence only where a capital follows.
_SHORTENED = re.compile(
    r"(?:etc|oz|lbs?|tbsp|tsp|ft|min|sec|hrs?|fig|[ap]\.m|(?:\w\.)+\w)\.|.*\.\.\.", re.IGNORECASE
)


class Word(NamedTuple):
    start: float
    end: float
    text: str
    ends_cue: bool = False


class Cutting(NamedTuple):
    """A sentence is cut where an end's probability passes `likely`, or must be for its length.

    A line of more than `long_words` is cut at half that probability, and one of more than
    `most_words` at its best place, however poor.
    """

    likely: float
    long_words: int
    most_words: int
    fewest_words: int = 1


_PASSAGES = Cutting(likely=0.9, long_words=20, most_words=20)


def words_of(transcript: Transcript) -> list[Word]:
    """Words share their cue's time evenly, up to where the next cue starts."""
    if not transcript.segments:
        pace = _STEADY_SECONDS_A_WORD
        texts = transcript.text.split()
        return [Word(n * pace, (n + 1) * pace, text) for n, text in enumerate(texts)]
    ordered = sorted(transcript.segments, key=lambda segment: segment.start)
    words = []
    for segment, following in zip(ordered, [*ordered[1:], None], strict=True):
        texts, start = segment.text.split(), segment.start
        end = min(segment.end, following.start) if following else segment.end
        pace = min(max(end - start, 0) / max(len(texts), 1), _SLOWEST_SECONDS_A_WORD)
        words += [
            Word(start + n * pace, start + (n + 1) * pace, text, ends_cue=n == len(texts) - 1)
            for n, text in enumerate(texts)
        ]
    return words


def ends_sentence(word: str, following: str = "") -> bool:
    """Whether `word` ends a sentence. The `following` word decides for an abbreviation."""
    if _TITLE.fullmatch(word.lstrip("(")):
        return False
    if following and _SHORTENED.fullmatch(word):
        return following[0].isupper()
    return bool(_SENTENCE_END.search(word))


def sentence_ranges(words: Sequence[str]) -> list[range]:
    ends = [n for n, pair in enumerate(pairwise(words), 1) if ends_sentence(*pair)]
    return [range(a, b) for a, b in pairwise([0, *ends, len(words)]) if a < b]


def sentences(text: str) -> list[str]:
    words = text.split()
    return [" ".join(words[span.start : span.stop]) for span in sentence_ranges(words)]


def cut_lines(words: Sequence[str], stops: np.ndarray, cutting: Cutting) -> list[range]:
    """Lines, as ranges that hold every word once. Every writer's lines are cut here.

    Args:
        words: The whole text.
        stops: The probability of an end after each word, (words,).
        cutting: When a sentence is cut.
    """
    return [line for span in sentence_ranges(words) for line in _pieces(span, stops, cutting)]


def _pieces(sentence: range, stops: np.ndarray, cutting: Cutting) -> Iterator[range]:
    waiting = [sentence]
    while waiting:
        line = waiting.pop()
        cuts = np.arange(line.start + cutting.fewest_words, line.stop - cutting.fewest_words + 1)
        if not len(cuts):
            yield line
            continue
        # Among places that are equally good, the middle one leaves the least to cut again.
        off_centre = np.abs(cuts - cuts.mean()) / len(line)
        cut = int(cuts[np.argmax(stops[cuts - 1] - 0.1 * off_centre)])
        needed = cutting.likely / 2 if len(line) > cutting.long_words else cutting.likely
        if stops[cut - 1] > needed or len(line) > cutting.most_words:
            waiting += [range(cut, line.stop), range(line.start, cut)]
        else:
            yield line


def pauses_after(words: Sequence[Word]) -> np.ndarray:
    """Whether the speaker falls silent after each word."""
    silent = [b.start - a.end > _PAUSE_SECONDS for a, b in pairwise(words)]
    return np.array([*silent, True][: len(words)], bool)


def segment_of(words: Sequence[Word], line: range) -> Segment:
    """The text and the times of the `words` in the range `line`."""
    spoken = words[line.start : line.stop]
    return Segment(
        start=spoken[0].start, end=spoken[-1].end, text=" ".join(word.text for word in spoken)
    )


def passages(transcript: Transcript) -> list[Segment]:
    """Short lines for a model without a pointer, cut at pauses and commas."""
    words = words_of(transcript)
    texts = [word.text for word in words]
    commas = np.array([text.endswith((",", ";", ":")) for text in texts], bool)
    stops = np.maximum(pauses_after(words), 0.025 * commas)
    return [segment_of(words, line) for line in cut_lines(texts, stops, _PASSAGES)]
