"""Keeps once what a speech recognizer got stuck on, across lines and cues."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

_FEWEST_REPEATS = 6
_LONGEST_PHRASE_WORDS = 60


def without_repeats(texts: Sequence[str]) -> list[str]:
    """`texts` without the later copies of a phrase that fills six or more turns in a row."""
    split = [text.split() for text in texts]
    words = [word.casefold().strip(".,!?;") for words in split for word in words]
    numbers: dict[str, int] = {}
    ids = np.array([numbers.setdefault(word, len(numbers)) for word in words])
    kept = np.ones(len(words), bool)
    for period in range(1, min(_LONGEST_PHRASE_WORDS, len(words) // _FEWEST_REPEATS) + 1):
        is_copy = np.r_[False, ids[period:] == ids[:-period], False]
        runs = np.flatnonzero(np.diff(is_copy)).reshape(-1, 2)
        for start, end in runs[runs[:, 1] - runs[:, 0] >= (_FEWEST_REPEATS - 1) * period]:
            # Numbers and letters do repeat: "0 0 0 0 0 0".
            if re.search(r"[^\W\d]{2}", " ".join(words[start : start + period])):
                copies = (end - start) // period
                kept[start + period : start + period + copies * period] = False
    flags = iter(kept.tolist())
    return [
        " ".join(word for word, keep in zip(line, islice(flags, len(line)), strict=True) if keep)
        for line in split
    ]
