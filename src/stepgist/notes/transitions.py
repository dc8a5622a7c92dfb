"""How much each sentence sounds like a chapter's first: cue phrases, pauses and lexical chains.

Weights are log-odds, in nats. The phrases are English and need neither capitals nor marks.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stepgist.results import Segment

_FILLER = r"(?:(?:and|but|so|ok|okay|alright|all right|right|well|um|uh|yeah|yes|then|oh) )*"
_INTENTION = (
    r"\b(?:let's|let us|let me|(?:should|shall) we|we should|time to"
    r"|(?:i|we)(?: want to| wanna|'d like to| would like to|'ll| will)"
    r"|(?:i'm|we're|i am|we are) (?:going to|gonna))\b"
)
_ANNOUNCEMENT = (
    r"\b(?:let's|let us|let me|we|i|we'll|i'll|i'm|we're|i'd)(?: \w+){0,4} "
    r"(?:talk about|look at|turn|move|start|begin|discuss|show|explain|introduce|switch|dive"
    r"|cover|go (?:on|over|through|back|to)|get (?:to|into|started))\b"
)
_SIGNPOST = (
    r"\b(?:(?:next|another|first|second|third|last|final) (?:\w+ )?"
    r"(?:thing|step|part|section|topic|example|way|question|tip|option|slide)"
    r"|(?:step|part|section|chapter|slide|tip|number) "
    r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten)"
    r"|next (?:one|up)|mov(?:e|ing) (?:on|to)|going on to|brings (?:us|me) to|wrap (?:\w+ )?up"
    r"|to (?:summarize|sum up|recap|conclude)|in (?:summary|conclusion)|(?:welcome|we're) back)\b"
    rf"|^{_FILLER}(?:next|first|firstly|secondly|finally|lastly|hello|hi|welcome)\b"
)
_OUTRO = (
    r"\b(?:for (?:watching|listening)|hope you (?:enjoyed|liked|found)|that's (?:it|all) for)\b"
)
_CONTINUATION = (
    rf"^{_FILLER}(?:it|its|they|he|she|this|that|these|those|which|because|or|then|also|like"
    r"|otherwise|instead|therefore|for example|for instance|i mean|in other words)\b"
)
# Cues add up: "now let's look at" is three of them.
_CUES = (
    (re.compile(_SIGNPOST), 2.0),
    (re.compile(_OUTRO), 2.0),
    (re.compile(_ANNOUNCEMENT), 1.5),
    (re.compile(rf"^{_FILLER}now\b"), 1.5),
    (re.compile(_INTENTION), 0.5),
    (re.compile(r"^(?:so|but|ok|okay|alright|all right|anyway)\b"), 0.5),
    (re.compile(rf"^{_FILLER}(?:how|what|why)\b"), 0.5),
    (re.compile(_CONTINUATION), -0.5),
)
# These end a part or an introduction, so they count for the sentence after them.
_CLOSING = re.compile(
    r"\b(?:that's (?:it|all|how|the|about it)|that (?:was|covers|concludes)|so that is|bye"
    r"|there (?:we|you) (?:go|have it)|get started|dive in|any questions|thank you|thanks)\b"
)
_CLOSING_WEIGHT = 1.5
# A question often names the next subject, but as often checks on the last.
_QUESTION_WEIGHT = 0.5
# A pointer hears many of the same cues, so neither counts in full beside the other.
_SHARED_CUE_WEIGHT, _TURN_WEIGHT = 0.6, 0.8
# Subtitles' times are no finer than this, and many have no gaps at all.
_SHORTEST_PAUSE_SECONDS = 0.5
# A longer silence is work being shown, and says no more.
_LONGEST_PAUSE_SECONDS = 8
# A word that is said again this soon ties the sentences between to one thought.
_CHAIN_SECONDS = 30
# For each standard deviation by which fewer chains than usual cross a sentence's start.
_CHAIN_WEIGHT = 0.5


def transition_scores(
    spoken: Sequence[Segment], heard: Sequence[Sequence[str]], turns: np.ndarray | None
) -> np.ndarray:
    """The log-odds that each sentence starts a chapter, against the video's average sentence.

    `heard` holds the terms of each sentence in `spoken`, and `turns` a pointer's log-odds that it
    turns to a new subject.
    """
    scores = _cue_scores(spoken)
    if turns is not None:
        scores = _SHARED_CUE_WEIGHT * scores + _TURN_WEIGHT * turns
    scores += _pause_scores(spoken) + _chain_scores(spoken, heard)
    # Cues say where to cut, not how often: some speakers begin every step with "now let's".
    return np.asarray(scores - np.log(np.exp(scores).mean()))


def _cue_scores(spoken: Sequence[Segment]) -> np.ndarray:
    scores = np.zeros(len(spoken) + 1)
    for place, sentence in enumerate(spoken):
        words = " ".join(re.findall(r"[\w']+", sentence.text.lower().replace("’", "'")))
        scores[place] += sum(weight for cue, weight in _CUES if cue.search(words))
        scores[place] += _QUESTION_WEIGHT * sentence.text.endswith("?")
        scores[place + 1] += _CLOSING_WEIGHT * bool(_CLOSING.search(words))
    return scores[:-1]


def _pause_scores(spoken: Sequence[Segment]) -> np.ndarray:
    """The odds grow in proportion to the pause before a sentence."""
    pauses = np.array([0, *(after.start - before.end for before, after in pairwise(spoken))])
    return np.asarray(np.log(pauses.clip(0, _LONGEST_PAUSE_SECONDS) + _SHORTEST_PAUSE_SECONDS))


def _chain_scores(spoken: Sequence[Segment], heard: Sequence[Sequence[str]]) -> np.ndarray:
    """High where few lexical chains run from the sentences before to those after."""
    changes = np.zeros(len(spoken) + 1)
    last_said: dict[str, int] = {}
    for place, sentence in enumerate(spoken):
        for term in set(heard[place]):
            before = last_said.get(term)
            if before is not None and sentence.start - spoken[before].start < _CHAIN_SECONDS:
                changes[before + 1] += 1
                changes[place + 1] -= 1
            last_said[term] = place
    # The square root evens out the variance of counts.
    chains = np.sqrt(changes.cumsum()[:-1])
    return np.asarray(_CHAIN_WEIGHT * (chains.mean() - chains) / max(chains.std(), 1e-9))
