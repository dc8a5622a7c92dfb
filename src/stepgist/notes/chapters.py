"""Starts chapters where a person would: where the subject changes and the speaker says so.

A semi-Markov model scores a chapter by how well its earlier words predict each next one (Bayesian
lexical cohesion), how alike its frames are, how usual its length is and how much its first sentence
sounds like a start. Forward-backward gives each sentence's probability of starting a chapter, and
starts go where that mass gathers (minimum Bayes risk).
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from stepgist.notes.transitions import transition_scores
from stepgist.results import Frames, Segment, Slide
from stepgist.transcripts.words import terms

# A shorter video is quicker to watch than to navigate.
SHORTEST_VIDEO_SECONDS = 240
# A shorter video mostly has one subject, so its cuts need more evidence.
_BRIEF_VIDEO_SECONDS = 480
# A shorter chapter is a single step.
_SHORTEST_SECONDS = 40
# With fewer there is nothing to name a chapter by.
_FEWEST_TERMS = 20
# In nats. Finite, so that there is always some way to cut.
_TOO_SHORT_PENALTY = 1000
# About half an hour of speech. The limit keeps the search linear in the video's length.
_MOST_SENTENCES = 400
# The Dirichlet prior's strength: the words that a chapter needs before its own counts lead.
_PRIOR_WORDS = 200
# The prior is spread over the video's terms. Over fewer, repeating them would not bind a chapter.
_LEAST_VOCABULARY = 300
# Over more, each cut would cost so much that hours of speech got few chapters.
_MOST_VOCABULARY = 600
# Words come in bursts within a subject too, so their likelihood overstates the evidence.
_WORD_WEIGHT = 0.15
# Two minutes each of two unlike scenes are then worth about 6 nats: enough for a cut.
_PICTURE_WEIGHT_A_SECOND = 0.1
# The log-normal prior's median length for a chapter of an hour-long video.
_MEDIAN_SECONDS = 240
# People give a longer video more chapters, and only slightly longer ones.
_LENGTH_EXPONENT = 0.25
# The prior's standard deviation: one video's chapters often differ twofold in length.
_LOG_LENGTH_DEVIATION = 0.8
# In nats. F1 is best with a few more starts than are likely, as only half of them are right.
_START_BONUS = 1.0
# A pointer's turns make the likely starts surer, so fewer of the others pay.
_START_BONUS_WITH_TURNS = 0.5
# The nats that a start gains when `fineness` grows e-fold.
_FINENESS_WEIGHT = 2
# In nats: a sentence at a new slide is about 50 times as likely to start a chapter as another.
_SLIDE_BONUS = 4
# A slide may change this long before or after its first sentence starts.
_SLIDE_REACH_SECONDS = 6
# A slide's title names a chapter if it is shown for this share of it, and longer than all others.
_TITLE_SHARE = 0.25
# A start this near the right one serves a viewer as well.
_TOLERANCE_SECONDS = 20
# The extra credit for the very sentence, which decides between neighbours.
_EXACT_CREDIT = 0.5
# The expected credit that earns a start.
_LEAST_CREDIT = 0.35


def chapter_starts(
    spoken: Sequence[Segment],
    frames: Frames | None,
    fineness: float = 1,
    slides: Sequence[Slide] = (),
    turns: np.ndarray | None = None,
) -> list[int]:
    """The indices of the sentences with which chapters start, from 0 upwards.

    `spoken` holds timed sentences in order. `frames` count if they are timed feature vectors.
    A `fineness` above 1 gives more chapters, and one between 0 and 1 fewer. A change of
    `slides` draws a start to the nearest sentence. `turns` are as in `transition_scores`.
    """
    if not spoken or spoken[-1].end - spoken[0].start < SHORTEST_VIDEO_SECONDS:
        return [0]
    times = np.array([*(sentence.start for sentence in spoken), spoken[-1].end])
    heard = [terms(sentence.text) for sentence in spoken]
    words, pictures = _WordScores(heard), _PictureScores(frames, times)
    fineness *= min((times[-1] - times[0]) / _BRIEF_VIDEO_SECONDS, 1) ** 2
    openings = transition_scores(spoken, heard, turns) + _slide_scores(slides, times[:-1])
    openings += _START_BONUS if turns is None else _START_BONUS_WITH_TURNS
    openings += _FINENESS_WEIGHT * np.log(fineness)
    earliest_ends = np.maximum(
        np.searchsorted(times, times[:-1] + _SHORTEST_SECONDS),
        np.searchsorted(words.offsets, words.offsets[:-1] + _FEWEST_TERMS),
    )
    scores = []
    for first in range(len(spoken)):
        ends = np.arange(first + 1, min(first + _MOST_SENTENCES, len(spoken)) + 1)
        scores.append(
            openings[first]
            + _WORD_WEIGHT * words.from_sentence(first, ends)
            + pictures.from_sentence(first, ends)
            + _length_prior(times[ends] - times[first], times)
            - _TOO_SHORT_PENALTY * (ends < earliest_ends[first])
        )
    return _decode(_start_posteriors(scores), times[:-1], earliest_ends)


def slide_title(slides: Sequence[Slide], start: float, end: float) -> str | None:
    """The title that `slides` give the chapter from `start` to `end`, if one stands for it."""
    seconds: defaultdict[str | None, float] = defaultdict(float)
    for slide in slides:
        seconds[slide.title] += max(min(slide.end, end) - max(slide.start, start), 0)
    title = max(seconds, key=seconds.__getitem__, default=None)
    needed = max(sum(seconds.values()) / 2, _TITLE_SHARE * (end - start))
    return title if title and seconds[title] > needed else None


def _slide_scores(slides: Sequence[Slide], starts: np.ndarray) -> np.ndarray:
    """In nats, for sentences at these `starts`. A slide under the same title goes on as before."""
    scores = np.zeros(len(starts))
    for last, slide in pairwise(slides):
        nearest = np.abs(starts - slide.start).argmin()
        is_new = slide.title is None or slide.title != last.title
        if is_new and abs(starts[nearest] - slide.start) <= _SLIDE_REACH_SECONDS:
            scores[nearest] = _SLIDE_BONUS
    # Where slides change often, they tell where a chapter starts, and not that one does.
    return scores - float(np.log(np.exp(scores).mean()))


def _length_prior(seconds: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The log-probability of chapters of these lengths, in a video with sentences at `times`."""
    duration = times[-1] - times[0]
    median = _MEDIAN_SECONDS * (duration / 3600) ** _LENGTH_EXPONENT
    seconds = seconds.clip(min=1)
    deviations = np.log(seconds / median) / _LOG_LENGTH_DEVIATION
    log_density = -(deviations**2) / 2 - np.log(
        seconds * _LOG_LENGTH_DEVIATION * np.sqrt(2 * np.pi)
    )
    # Times a sentence's mean length, or shorter sentences would give more chapters.
    return np.asarray(log_density + np.log(duration / (len(times) - 1)))


def _start_posteriors(scores: Sequence[np.ndarray]) -> np.ndarray:
    """Forward-backward. `scores[first][n]` is for the chapter of n + 1 sentences from `first`."""
    forward, backward = np.full(len(scores) + 1, -np.inf), np.zeros(len(scores) + 1)
    forward[0] = 0
    for first, row in enumerate(scores):
        ends = slice(first + 1, first + 1 + len(row))
        forward[ends] = np.logaddexp(forward[ends], forward[first] + row)
    for first, row in reversed(list(enumerate(scores))):
        backward[first] = np.logaddexp.reduce(row + backward[first + 1 : first + 1 + len(row)])
    return np.asarray(np.exp(forward + backward - forward[-1])[:-1])


def _decode(posteriors: np.ndarray, times: np.ndarray, earliest_ends: np.ndarray) -> list[int]:
    """Takes starts in order of expected credit, unless they leave a chapter too short."""
    # The first start is certain, and no evidence for its neighbours.
    mass = np.append([0, 0], posteriors[1:].cumsum())
    lows = np.searchsorted(times, times - _TOLERANCE_SECONDS)
    highs = np.searchsorted(times, times + _TOLERANCE_SECONDS, side="right")
    credit = mass[highs] - mass[lows] + _EXACT_CREDIT * posteriors
    bounds = [0, len(times)]
    for first in np.argsort(-credit, kind="stable").tolist():
        if credit[first] < _LEAST_CREDIT:
            break
        place = bisect(bounds, first)
        if earliest_ends[bounds[place - 1]] <= first and earliest_ends[first] <= bounds[place]:
            bounds.insert(place, first)
    return bounds[:-1]


class _WordScores:
    """The log-probability of a stretch's words when each is drawn from those before it."""

    def __init__(self, heard: Sequence[Sequence[str]]) -> None:
        self.offsets = np.array([0, *accumulate(map(len, heard))])
        vocabulary, self._words = np.unique([t for s in heard for t in s], return_inverse=True)
        self._prior = _PRIOR_WORDS / np.clip(len(vocabulary), _LEAST_VOCABULARY, _MOST_VOCABULARY)
        # How often each word was said before, in the whole video.
        self._repeats, counts = np.zeros(len(self._words)), np.zeros(len(vocabulary))
        for place, word in enumerate(self._words):
            self._repeats[place] = counts[word]
            counts[word] += 1

    def from_sentence(self, first: int, ends: np.ndarray) -> np.ndarray:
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

    def from_sentence(self, first: int, ends: np.ndarray) -> np.ndarray:
        lengths = np.square(self._sums[ends] - self._sums[first]).sum(axis=1)
        counts = (self._counts[ends] - self._counts[first]).clip(min=1)
        return np.asarray(self._weight * lengths / counts)
