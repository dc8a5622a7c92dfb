"""Chooses the lines that are worth a note, from the pointer's tags, and quotes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stepgist.models.pointer.tagger import KINDS, MARKS, UNKNOWN_MARK, Tags, written_marks
from stepgist.notes.grammar import NEGATION, forbids, governs, is_qualified
from stepgist.notes.salience import salience
from stepgist.notes.tidying import tidy
from stepgist.records import Kind
from stepgist.settings import Length
from stepgist.transcripts.lines import Cutting, Word, cut_lines, ends_sentence, pauses_after
from stepgist.words import terms

# All of these were chosen on validation records.
_CUTTING = Cutting(likely=0.5, long_words=30, most_words=48)
_LEAST_SCORE = {"short": 0.6, "normal": -0.3, "long": -1.2}
# Where few lines pass, the best of the others are taken up to this share of the words.
_LEAST_SHARE = {"short": 0.1, "normal": 0.3, "long": 0.45}
_LEAST_FALLBACK_SCORE = -1.5
# A line is a warning from this probability on, however likely another kind is.
_LEAST_WARNING = 0.35
_MOST_JOINED_WORDS = 30
_LIKELY_KEPT = 0.35
# An end that is less likely than this may lie within a clause.
_DOUBTFUL_END = 0.3
# Raw captions have no full stops, so an end that is this likely counts as one.
_SURE_END = 0.8


@dataclass(frozen=True)
class Note:
    """`words` are the places of its evidence, and `score` is its salience."""

    kind: Kind
    text: str
    words: range
    score: float


class _Line(NamedTuple):
    words: range
    text: str
    is_warning: bool
    # Whether the next line belongs to the same sentence, and whether it may even to the clause.
    runs_on: bool
    is_broken: bool


class PointedSpeech:
    """A transcript's words with their tags, cut into lines."""

    def __init__(self, words: Sequence[Word], tags: Tags) -> None:
        self.words, self.tags = words, tags
        texts = [word.text for word in words]
        self._is_raw = written_marks(texts) == UNKNOWN_MARK
        self._stops = tags.marks[:, MARKS.index(".") :].sum(axis=1)
        # A pause is one more sign of an end, and no proof: "do not ... use ice".
        self._stops = np.where(pauses_after(words), np.sqrt(self._stops), self._stops)
        self._has_content = np.array([bool(terms(text)) for text in texts], bool)
        self._texts = [self._punctuated(place) for place in range(len(words))]
        self.lines = cut_lines(texts, self._stops, _CUTTING)
        self._lines = [self._line(own) for own in self.lines]
        self._salience = dict(zip(self.lines, self._scores(), strict=True))

    def notes(self, length: Length = "normal") -> list[Note]:
        """In the order spoken. Every length has the same warnings."""
        groups = self._groups(self._with_context(self._chosen(length)))
        return _without_repeats([self._note(group) for group in groups])

    def _punctuated(self, place: int) -> str:
        pause = 1 - self.tags.marks[place, MARKS.index("")]
        return self.words[place].text + ("," if self._is_raw[place] and pause > 0.6 else "")

    def _line(self, words: range) -> _Line:
        text, last = " ".join(self._texts[words.start : words.stop]), words.stop - 1
        following = self.words[last + 1].text if last + 1 < len(self.words) else None
        has_ended = following is None or ends_sentence(self.words[last].text, following)
        has_ended = has_ended or (self._is_raw[last] and self._stops[last] > _SURE_END)
        warning = self.tags.kinds[words, KINDS.index("warning")].mean()
        is_warning = bool(terms(text)) and (warning >= _LEAST_WARNING or forbids(text))
        is_broken = not has_ended and self._stops[last] < _DOUBTFUL_END
        return _Line(words, text, is_warning, not has_ended, is_broken)

    def _scores(self) -> Iterator[float]:
        noted: set[str] = set()
        for words, text, *_ in self._lines:
            content = self.tags.kept[words, 1][self._has_content[words]]
            kept = float(content.mean()) if len(content) else 0
            yield salience(tidy(text, "point"), kept, noted)
            if kept > _LIKELY_KEPT:
                noted.update(terms(text))

    def _chosen(self, length: Length) -> set[int]:
        chosen = {n for n, line in enumerate(self._lines) if line.is_warning}
        room = _LEAST_SHARE[length] * len(self.words)
        ranked = sorted(enumerate(self._salience.values()), key=lambda pair: -pair[1])
        for number, score in ranked:
            if score < (_LEAST_FALLBACK_SCORE if room > 0 else _LEAST_SCORE[length]):
                break
            chosen.add(number)
            room -= len(self.lines[number])
        return chosen

    def _is_bound(self, number: int) -> tuple[bool, bool]:
        """Whether the next line needs this one, and whether this one needs the next."""
        line = self._lines[number]
        if not line.runs_on:
            return False, False
        if line.is_broken:
            return True, True
        following = self._lines[number + 1].text
        return governs(line.text, following), is_qualified(line.text, following)

    def _with_context(self, chosen: set[int]) -> list[int]:
        """With the lines of the same sentence that a chosen one depends on."""
        for number in sorted(chosen):
            first = last = number
            while first and first - 1 not in chosen and self._is_bound(first - 1)[0]:
                first -= 1
            while last + 1 not in chosen and self._is_bound(last)[1]:
                last += 1
            chosen.update(range(first, last + 1))
        return sorted(chosen)

    def _groups(self, chosen: Sequence[int]) -> Iterator[list[_Line]]:
        group: list[_Line] = []
        for number in chosen:
            if group and not self._continues(group, number):
                yield group
                group = []
            group.append(self._lines[number])
        if group:
            yield group

    def _continues(self, group: Sequence[_Line], number: int) -> bool:
        line, last = self._lines[number], group[-1]
        if last.words.stop != line.words.start:
            return False
        if any(self._is_bound(number - 1)):
            return True
        fits = line.words.stop - group[0].words.start <= _MOST_JOINED_WORDS
        is_new = self.tags.firsts[line.words.start, 1] > 0.5
        return fits and line.is_warning == last.is_warning and not is_new

    def _note(self, group: Sequence[_Line]) -> Note:
        words = range(group[0].words.start, group[-1].words.stop)
        step, point = (self.tags.kinds[words, KINDS.index(k)].mean() for k in ("step", "point"))
        kind: Kind = "step" if step > point else "point"
        if any(line.is_warning for line in group):
            kind = "warning"
        spoken = [""]
        for line in group:
            spoken[-1] += f" {line.text}"
            if not line.runs_on:
                spoken.append("")
        tidied = filter(None, (tidy(sentence.strip(), kind) for sentence in spoken))
        text = ". ".join(tidied).replace("?.", "?")
        return Note(kind, text, words, max(self._salience[line.words] for line in group))


def _without_repeats(notes: Sequence[Note]) -> list[Note]:
    """A step may recur, so it is a repeat only straight after itself."""
    kept: list[Note] = []
    seen = set()
    last = None
    for note in notes:
        said = (*terms(note.text), *NEGATION.findall(note.text.lower()))
        if note.text and not (said == last if note.kind == "step" else said in seen):
            kept.append(note)
            seen.add(said)
            last = said
    return kept
