"""Tags every word of a transcript, a window at a time, on either engine.

The encoder reads words without their punctuation, so that raw captions look like any other speech,
and every punctuated transcript teaches it where sentences end. Only the head sees written marks.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
from tokenizers import Tokenizer

from stepgist.results import Rating
from stepgist.transcripts.lines import ends_sentence

# What may follow a word. In the head's input, `UNKNOWN_MARK` stands for all marks of raw captions.
MARKS = ("", ",", ".", "?")
UNKNOWN_MARK = len(MARKS)
KINDS = (None, "step", "warning", "point")
RATINGS: tuple[Rating, ...] = get_args(Rating)
# So many words from its start are tagged as a turn to a new subject.
TURN_WORDS = 6
# The number of classes of each field of `Tags`.
TAG_SIZES = (len(KINDS), 2, 2, 3, len(RATINGS), 2, len(MARKS))

_WINDOW_TOKENS = 400
_MOST_TOKENS_A_WORD = 8
# Words that a window reads on each side for context alone.
_MARGIN_TOKENS = 48
# Punctuated speech seldom goes on for longer without a mark.
_MOST_UNMARKED_WORDS = 45
_OUTER_MARKS = re.compile(r"""^["“‘(]+|[.,;:!?"”’')…]+$""")

# From a window's arrays to its words' logits, (1, words, sum(TAG_SIZES)).
Engine = Callable[[Mapping[str, np.ndarray]], np.ndarray]


class Tags(NamedTuple):
    """Each is (words, classes) as probabilities, or (words,) as labels."""

    # The kind of note that cites the word, by `KINDS`.
    kinds: np.ndarray
    # Whether that note's text uses the word.
    kept: np.ndarray
    # Whether a cited word is the first of its note.
    firsts: np.ndarray
    # Outside, first or further word of a tool or material.
    needs: np.ndarray
    # How good a note its line makes, by `RATINGS`.
    ratings: np.ndarray
    # Whether it is among the first words of a new subject.
    turns: np.ndarray
    # The punctuation after the word, by `MARKS`.
    marks: np.ndarray


class Window(NamedTuple):
    """`arrays` are the network's inputs for the words in `read`. It is trusted for `tagged`."""

    arrays: dict[str, np.ndarray]
    read: range
    tagged: range


def bare(word: str) -> str:
    return _OUTER_MARKS.sub("", word).lower().replace("’", "'")


def written_marks(words: Sequence[str]) -> np.ndarray:
    """Each word's place in `MARKS`, or `UNKNOWN_MARK` in a stretch without punctuation."""
    marks = np.array([_mark(*pair) for pair in pairwise([*words, ""])], np.int64)
    for before, after in pairwise([-1, *np.flatnonzero(marks), len(words)]):
        if after - before > min(_MOST_UNMARKED_WORDS, len(words)):
            marks[before + 1 : after] = UNKNOWN_MARK
    return marks


def _mark(word: str, following: str) -> int:
    if ends_sentence(word, following):
        return MARKS.index("?" if "?" in word[-3:] else ".")
    return MARKS.index("," if word.endswith((",", ";", ":")) else "")


class WindowCutter:
    def __init__(self, backbone: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(backbone / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self._first, self._last = self._tokenizer.encode("").ids

    def windows(self, words: Sequence[str], *, with_margins: bool = True) -> list[Window]:
        """Windows of similar length that tag every word once."""
        if not words:
            return []
        tokens, marks = self._tokens(words), written_marks(words)
        offsets = np.cumsum([0, *map(len, tokens)])
        margin = _MARGIN_TOKENS if with_margins and offsets[-1] > _WINDOW_TOKENS else 0
        count = math.ceil(offsets[-1] / (_WINDOW_TOKENS - margin))
        windows = []
        for start, stop in pairwise(np.linspace(0, offsets[-1], count + 1)):
            places = np.searchsorted(offsets, [start - margin, start, stop, stop + margin])
            before, first, end, after = places.clip(max=len(words)).tolist()
            ids = [token for word in tokens[before:after] for token in word]
            arrays = {
                "tokens": np.array([[self._first, *ids, self._last]]),
                "first_tokens": offsets[None, before:after] - offsets[before] + 1,
                "last_tokens": offsets[None, before + 1 : after + 1] - offsets[before],
                "marks": marks[None, before:after],
            }
            windows.append(Window(arrays, range(before, after), range(first, end)))
        return windows

    def _tokens(self, words: Sequence[str]) -> list[list[int]]:
        known = {
            word: self._tokenizer.encode(bare(word), add_special_tokens=False).ids
            for word in set(words)
        }
        return [known[word][:_MOST_TOKENS_A_WORD] or [self._last] for word in words]


class Tagger:
    def __init__(self, backbone: Path, engine: Engine) -> None:
        self._cutter, self._engine = WindowCutter(backbone), engine

    def __call__(self, words: Sequence[str]) -> Tags:
        logits = np.zeros((len(words), sum(TAG_SIZES)), np.float32)
        for arrays, read, tagged in self._cutter.windows(words):
            part = self._engine(arrays)[0, tagged.start - read.start : tagged.stop - read.start]
            logits[tagged.start : tagged.stop] = part
        return Tags(*map(_softmax, np.split(logits, np.cumsum(TAG_SIZES)[:-1], axis=1)))


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
