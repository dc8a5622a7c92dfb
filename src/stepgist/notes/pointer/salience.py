"""Scores a line as a note: a logistic regression on the pointer's tags, and on its wording.

`recipes/salience.py` fits the weights to model-labelled ratings of the training transcripts' lines.
"""

import math
import re
from collections.abc import Iterator, Sequence

from stepgist.notes.pointer.clauses import Line
from stepgist.notes.pointer.tagger import KINDS, RATINGS, Tags
from stepgist.notes.pointer.tidying import tidy
from stepgist.transcripts.lines import Word
from stepgist.transcripts.words import terms

Features = dict[str, float]

# How good a note a line of each rating makes.
WORTH = {"key": 1, "good": 0.85, "fair": 0.35, "junk": 0}
# In log-odds that the line makes a good note.
WEIGHTS: Features = {
    "bias": -1.58,
    "worth": 0.76,
    "mean kept": 0.18,
    "most kept": 0.22,
    "step": -0.27,
    "point": -0.58,
    "log terms": 0.78,
    "log words": 0.1,
    "share noted": -0.19,
    "opens": -0.24,
    "closes": 0.07,
    "needs the picture": -0.13,
    "points": -0.07,
    "tells of the speaker": 0.03,
    "announces": -0.07,
    "asks": -0.55,
    "is broken off": 0.02,
    "stresses": 0.22,
}
_SIGNS = {
    "needs the picture": r"\b(?:here|there(?!'s| is| are)|like (?:this|that|so)"
    r"|(?:this|that) (?:one|way))\b",
    "points": r"\b(?:this|these|that|those)\b",
    "tells of the speaker": r"\b(?:I|me|my)\b",
    "announces": r"\b(?:show(?:ing)? you|talk(?:ing)? about"
    r"|going to (?:look|learn|cover|go over|discuss)"
    r"|this (?:video|clip|tutorial|segment|lesson)|today|let's (?:see|look|take a look))\b",
    "asks": r"\?",
    "is broken off": r"--|\.\.\.|…|—",
    "stresses": r"\b(?:important|make sure|remember|key|should|must|need|always)\b",
}
_PATTERNS = {name: re.compile(sign, re.IGNORECASE) for name, sign in _SIGNS.items()}
# A sign counts at most so many times in a line.
_MOST_COUNTED = 2
# A short line seldom says anything whole, but "chill the dough" does: a sure step counts as this.
_STEP_WORDS = 12
# Greetings and farewells lie within so many words of either end.
_EDGE_WORDS = 25
# A line counts as noted, for the repeats that follow, from this share of kept words on.
_LIKELY_KEPT = 0.35


def salience(features: Features | None) -> float:
    if features is None:
        return -math.inf
    return sum(WEIGHTS[name] * value for name, value in features.items())


def line_features(
    words: Sequence[Word], tags: Tags, lines: Sequence[Line]
) -> Iterator[Features | None]:
    """The features of each line, by the names of `WEIGHTS`. A line of filler alone has none."""
    noted: set[str] = set()
    for line in lines:
        text = tidy(line.text, "point")
        said = set(terms(text))
        kept = tags.kept[[place for place in line.words if terms(words[place].text)], 1]
        if not (said and kept.size):
            yield None
            continue
        kinds = tags.kinds[line.words].mean(axis=0)
        step = float(kinds[KINDS.index("step")])
        length = max(len(text.split()), _STEP_WORDS * step)
        yield {
            "bias": 1,
            "worth": _log_odds(tags.ratings[line.words].mean(axis=0) @ [WORTH[r] for r in RATINGS]),
            "mean kept": _log_odds(kept.mean()),
            "most kept": _log_odds(kept.max()),
            "step": step,
            "point": float(kinds[KINDS.index("point")]),
            "log terms": math.log(len(said) + 1),
            "log words": math.log(length),
            "share noted": len(said & noted) / len(said),
            "opens": line.words.start < _EDGE_WORDS,
            "closes": len(words) - line.words.stop < _EDGE_WORDS,
            **{name: min(len(p.findall(text)), _MOST_COUNTED) for name, p in _PATTERNS.items()},
        }
        if kept.mean() > _LIKELY_KEPT:
            noted |= said


def _log_odds(probability: float) -> float:
    return math.log((probability + 0.01) / (1.01 - probability))
