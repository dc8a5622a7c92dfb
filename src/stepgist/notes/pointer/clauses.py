"""Cuts tagged speech into lines, and tells which of them belong together."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stepgist.notes.grammar import (
    AWAITING,
    CONTINUING,
    JOINTS,
    MISTAKE,
    disowns,
    governs,
    is_fragment,
    is_qualified,
    lacks_main_clause,
)
from stepgist.notes.pointer.tagger import MARKS, UNKNOWN_MARK, Tags, bare, written_marks
from stepgist.transcripts.lines import (
    LONGEST_SENTENCE,
    Cutting,
    Word,
    cut_lines,
    ends_sentence,
    pauses_after,
    sentence_ranges,
)
from stepgist.transcripts.words import terms

_CUTTING = Cutting(likely=0.5, long_words=34, most_words=56, fewest_words=4)
# An end that is less likely than this may lie within a clause.
_DOUBTFUL_END = 0.3
# Raw captions have no full stops, so an end that is this likely counts as one.
_SURE_END = 0.8
_LIKELY_COMMA = 0.6
# Before a word that opens a clause, a comma counts for this much of an end.
_COMMA_WEIGHT = 0.45
# Within a written sentence, an end without a joint such as "and" counts for this much.
_JOINTLESS_WEIGHT = 0.3
# A writer's full stop may be a slip if the model finds an end less likely than this.
_FALSE_STOP = 0.15
# A condition or a negation reaches no clause that starts more words than this after its line.
_LONGEST_SCOPE = 25
# A cue may start with a name or with "I", so an end before these must be this likely.
_LEAST_END_BEFORE_NAME = 0.05
_LEAST_END_BEFORE_I = 0.5
# Some subtitles start nearly every cue with a capital, which then shows nothing.
_MOST_CAPITAL_SHARE = 0.8
_TRAILING_OFF = ("...", "…", "--", "-")


class Line(NamedTuple):
    """`words` are its places in the transcript, and `text` has commas where captions had none."""

    words: range
    text: str
    # Whether its sentence goes on in the next line.
    runs_on: bool
    # Whether the line before is needed to read it rightly, and whether the next one is.
    needs_previous: bool = False
    needs_next: bool = False


def lines_of(words: Sequence[Word], tags: Tags) -> list[Line]:
    texts = _with_cue_stops(words, tags)
    marks = written_marks([word.text for word in words])
    is_raw = marks == UNKNOWN_MARK
    lacks_stops = is_raw | _in_endless_sentence(texts) | _before_stray_capital(texts)
    stops = _stops(words, marks, tags, lacks_stops)
    plain = [*map(bare, texts), ""]
    has_comma = is_raw & (1 - tags.marks[:, MARKS.index("")] > _LIKELY_COMMA)
    shown = [
        f"{text}," if has_comma[n] and _may_end(*plain[n : n + 2]) else text
        for n, text in enumerate(texts)
    ]
    lines = []
    for span in cut_lines(texts, stops, _CUTTING):
        last = span.stop - 1
        has_ended = span.stop == len(texts) or ends_sentence(*texts[last : last + 2])
        has_ended = has_ended or (lacks_stops[last] and stops[last] > _SURE_END)
        lines.append(Line(span, " ".join(shown[span.start : span.stop]), not has_ended))
    return _bound(lines, stops, is_raw)


def _with_cue_stops(words: Sequence[Word], tags: Tags) -> list[str]:
    """The words, with the full stops that subtitles left out at the end of a cue."""
    texts = [word.text for word in words]
    unmarked = [n for n, word in enumerate(words[:-1]) if word.ends_cue and word.text[-1].isalnum()]
    before_capital = [n for n in unmarked if texts[n + 1][0].isupper()]
    if len(before_capital) > _MOST_CAPITAL_SHARE * len(unmarked):
        return texts
    ends = _end_probabilities(tags)
    for place in before_capital:
        word, following = bare(texts[place]), bare(texts[place + 1])
        least = _LEAST_END_BEFORE_NAME if terms(following) else 0
        if following.partition("'")[0] == "i":
            least = _LEAST_END_BEFORE_I
        if ends[place] >= least and _may_end(word, following):
            texts[place] += "."
    return texts


def _end_probabilities(tags: Tags) -> np.ndarray:
    ends: np.ndarray = tags.marks[:, MARKS.index(".") :].sum(axis=1)
    return ends


def _in_endless_sentence(texts: Sequence[str]) -> np.ndarray:
    lengths = np.array([len(sentence) for sentence in sentence_ranges(texts)], int)
    return np.repeat(lengths > LONGEST_SENTENCE, lengths)


def _before_stray_capital(texts: Sequence[str]) -> np.ndarray:
    """Any text may lack a full stop. A word that is elsewhere lower case is no name."""
    known = set(texts)
    return np.array(
        [
            text[-1].isalnum() and following.istitle() and following.lower().rstrip(",") in known
            for text, following in pairwise([*texts, ""])
        ],
        bool,
    )


def _bound(lines: list[Line], stops: np.ndarray, is_raw: np.ndarray) -> list[Line]:
    """The lines with what each needs of its neighbours."""
    scope: list[str] = []
    for number, (line, following) in enumerate(pairwise(list(lines))):
        last = line.words.stop - 1
        # A written sentence is known whole, so a condition holds to its end.
        scope = [line.text] if is_raw[last] else [*scope, line.text]
        while len(" ".join(scope[1:]).split()) > _LONGEST_SCOPE:
            del scope[0]
        if line.runs_on:
            is_broken = stops[last] < _DOUBTFUL_END
            ahead = is_broken or is_qualified(line.text, following.text)
            back = is_broken or governs(" ".join(scope), following.text)
        else:
            is_open, is_continued = lacks_main_clause(line.text), is_fragment(following.text)
            is_slip = is_continued and stops[last] < _FALSE_STOP
            ahead = is_open or is_slip or line.text.endswith(_TRAILING_OFF)
            back = is_open or is_continued or bool(MISTAKE.search(line.text))
        if disowns(following.text):
            ahead = back = True
        if not (line.runs_on and back):
            scope = []
        lines[number] = lines[number]._replace(needs_next=bool(ahead))
        lines[number + 1] = following._replace(needs_previous=bool(back))
    return lines


def _stops(
    words: Sequence[Word], marks: np.ndarray, tags: Tags, lacks_stops: np.ndarray
) -> np.ndarray:
    """The probability that a clause that can stand alone ends after each word."""
    stops = _end_probabilities(tags)
    # A pause is one more sign of an end, and no proof: "do not ... use ice".
    stops = np.where(pauses_after(words), np.sqrt(stops), stops)
    commas = np.where(marks == MARKS.index(","), 1, tags.marks[:, MARKS.index(",")])
    for place, (word, following) in enumerate(pairwise(bare(word.text) for word in words)):
        if not _may_end(word, following):
            stops[place] = 0
        elif following in JOINTS:
            stops[place] += _COMMA_WEIGHT * min(commas[place], 1 - stops[place])
        elif marks[place] in (MARKS.index(""), MARKS.index(",")) and not lacks_stops[place]:
            stops[place] *= _JOINTLESS_WEIGHT
    return stops


def _may_end(word: str, following: str) -> bool:
    if following == "click":
        return word not in (*AWAITING, "right", "left", "double", "middle", "shift", "control")
    return not (word in AWAITING or word.endswith("n't") or following in CONTINUING)
