"""Turns cited notes into a label for each word, which is what the pointer learns."""

from collections.abc import Sequence

import numpy as np

from stepgist.notes.pointer.tagger import (
    KINDS,
    RATINGS,
    TURN_WORDS,
    UNKNOWN_MARK,
    Tags,
    bare,
    written_marks,
)
from stepgist.research.datasets.examples import Example
from stepgist.transcripts.words import terms

# The label of a word that teaches nothing.
UNLABELLED = -100


def word_labels(example: Example) -> Tags:
    words = example.source.text.split()
    stems = [set(terms(word)) for word in words]
    kinds = np.zeros(len(words), np.int64)
    # Nearly every note has "the" and "to", so only words of content tell what it kept.
    kept = np.array([0 if stem else UNLABELLED for stem in stems], np.int64)
    firsts = np.full(len(words), UNLABELLED)
    for note in example.notes or ():
        used = set(terms(note.text))
        for place in note.words:
            kinds[place] = KINDS.index(note.kind)
            firsts[place] = place == note.words.start
            if stems[place] & used:
                kept[place] = 1
    marks = written_marks(words)
    marks[marks == UNKNOWN_MARK] = UNLABELLED
    needs, turns = _need_labels(words, example.needs), _turn_labels(len(words), example.turns)
    return Tags(kinds, kept, firsts, needs, _rating_labels(example, kinds), turns, marks)


def _rating_labels(example: Example, kinds: np.ndarray) -> np.ndarray:
    """Without ratings, what a note cites is good and the rest is junk."""
    if not example.ratings:
        return np.where(kinds == KINDS.index(None), RATINGS.index("junk"), RATINGS.index("good"))
    labels = np.full(len(kinds), UNLABELLED)
    for rating, places in example.ratings:
        labels[places] = RATINGS.index(rating)
    return labels


def _turn_labels(count: int, turns: Sequence[int] | None) -> np.ndarray:
    labels = np.full(count, UNLABELLED if turns is None else 0)
    for first in turns or ():
        labels[first : first + TURN_WORDS] = 1
    return labels


def _need_labels(words: Sequence[str], needs: Sequence[str]) -> np.ndarray:
    """Every mention counts. Longer names come last, so "olive oil" wins over "oil"."""
    plain = [bare(word) for word in words]
    labels = np.zeros(len(words), np.int64)
    for need in sorted(filter(str.strip, needs), key=len):
        name = [bare(word) for word in need.split()]
        for start in range(len(words)):
            if plain[start : start + len(name)] == name:
                labels[start] = 1
                labels[start + 1 : start + len(name)] = 2
    return labels
