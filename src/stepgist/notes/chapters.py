"""Cuts a long video where its subject changes, in the speech or in the picture.

A chapter scores by how well its own earlier words predict each next one, and by how alike its
frames are. The cuts with the highest total are found exactly, each at a fixed price.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from stepgist.records import Frames, Segment
from stepgist.words import terms

SHORTEST_VIDEO_SECONDS = 240
_SHORTEST_SECONDS, _FEWEST_TERMS = 40, 20
# About half an hour of speech. The limit keeps the search linear in the video's length.
_MOST_PASSAGES = 400
# Chosen on joined how-to transcripts of the training and validation sets. The price is in nats.
_PRIOR_WORDS, _PRICE = 200, 6
# Two minutes each of two unlike scenes then outweigh the price about three times.
_PICTURE_WEIGHT_A_SECOND = 1 / 3


def chapter_starts(
    spoken: Sequence[Segment], frames: Frames | None, fineness: float = 1
) -> list[int]:
    """The passages with which chapters start. A higher `fineness` gives more of them."""
    if not spoken or spoken[-1].end - spoken[0].start < SHORTEST_VIDEO_SECONDS:
        return [0]
    times = np.array([*(passage.start for passage in spoken), spoken[-1].end])
    words, pictures = _WordScores(spoken), _PictureScores(frames, times)
    best, came_from = np.full(len(times), -np.inf), np.zeros(len(times), int)
    best[0] = 0
    for first in range(len(spoken)):
        ends = np.arange(first + 1, min(first + _MOST_PASSAGES, len(spoken)) + 1)
        totals = best[first] + words.from_passage(first, ends) + pictures.from_passage(first, ends)
        too_short = (times[ends] - times[first] < _SHORTEST_SECONDS) | (
            words.offsets[ends] - words.offsets[first] < _FEWEST_TERMS
        )
        # Finite, so that there is always some way to cut.
        totals -= _PRICE / fineness + 1e6 * too_short
        better = totals > best[ends]
        best[ends[better]], came_from[ends[better]] = totals[better], first
    starts = [int(came_from[-1])]
    while starts[-1]:
        starts.append(int(came_from[starts[-1]]))
    return starts[::-1]


class _WordScores:
    """The log-probability of a stretch's words when each is drawn from those before it."""

    def __init__(self, spoken: Sequence[Segment]) -> None:
        heard = [terms(passage.text) for passage in spoken]
        self.offsets = np.array([0, *accumulate(map(len, heard))])
        vocabulary, self._words = np.unique([t for p in heard for t in p], return_inverse=True)
        self._prior = _PRIOR_WORDS / max(len(vocabulary), 1)
        # How often each word was said before, in the whole video.
        self._repeats, counts = np.zeros(len(self._words)), np.zeros(len(vocabulary))
        for place, word in enumerate(self._words):
            self._repeats[place] = counts[word]
            counts[word] += 1

    def from_passage(self, first: int, ends: np.ndarray) -> np.ndarray:
        stretch = slice(self.offsets[first], self.offsets[ends[-1]])
        _, firsts, kinds = np.unique(self._words[stretch], return_index=True, return_inverse=True)
        repeats = self._repeats[stretch] - self._repeats[stretch][firsts][kinds]
        chances = (repeats + self._prior) / (np.arange(len(repeats)) + _PRIOR_WORDS)
        totals = np.append(0, np.log(chances).cumsum())
        return np.asarray(totals[self.offsets[ends] - self.offsets[first]])


class _PictureScores:
    """The less a stretch's unit-length features scatter, the longer their sum."""

    def __init__(self, frames: Frames | None, times: np.ndarray) -> None:
        self._sums, self._weight = np.zeros((len(times), 1)), 0.0
        self._counts: np.ndarray = np.zeros(len(times), int)
        if frames and frames.times is not None and frames.features.ndim == 2:
            features = frames.features.astype(float)
            units = features / np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-9)
            self._counts = np.searchsorted(frames.times, times)
            self._sums = np.vstack([0 * units[0], units.cumsum(axis=0)])[self._counts]
            self._weight = _PICTURE_WEIGHT_A_SECOND * min(np.ptp(frames.times) / len(frames), 10)

    def from_passage(self, first: int, ends: np.ndarray) -> np.ndarray:
        lengths = np.square(self._sums[ends] - self._sums[first]).sum(axis=1)
        counts = (self._counts[ends] - self._counts[first]).clip(min=1)
        return np.asarray(self._weight * lengths / counts)
