"""Chooses the lines that are worth a note, from the pointer's tags, and quotes them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stepgist.notes.grammar import NEGATION, forbids, refers_back
from stepgist.notes.pointer.clauses import lines_of
from stepgist.notes.pointer.salience import line_features, salience
from stepgist.notes.pointer.tagger import KINDS, TURN_WORDS, Tags
from stepgist.notes.pointer.tidying import tidy
from stepgist.results import Kind
from stepgist.settings import Length
from stepgist.transcripts.lines import Word
from stepgist.transcripts.words import terms

# All of these were chosen on validation records.
_LEAST_SALIENCE = {"short": 1.5, "normal": 0.62, "long": 0}
# Where few lines pass, the best of the others are taken up to this share of the words.
_LEAST_SHARE = {"short": 0.1, "normal": 0.25, "long": 0.45}
_LEAST_FALLBACK_SALIENCE = 0
# A pronoun would seem to mean the note before, so the lines that it does refer to come with it.
_MOST_LINES_BACK = 2
# A line must be more salient in a longer lesson, by this much for each e-fold of its words.
_USUAL_WORDS = 400
_LENGTH_WEIGHT = 0.3
_MOST_STEP_EXCESS = 1
# A line is a warning from this probability on, however likely another kind is.
_LEAST_WARNING = 0.4
# Below this, a line that forbids nothing only sounds like one: "It is a big concern to me".
_LEAST_WARNING_SALIENCE = -1
_MOST_JOINED_WORDS = 30


@dataclass(frozen=True)
class Note:
    """`words` are the places of its evidence, and `score` is its salience."""

    kind: Kind
    text: str
    words: range
    score: float


class PointedSpeech:
    """A transcript's words with their tags, cut into lines. Lines go by their numbers here."""

    def __init__(self, words: Sequence[Word], tags: Tags) -> None:
        self.words, self.tags = words, tags
        self._lines = lines_of(words, tags)
        self.lines = [line.words for line in self._lines]
        self._salience = [salience(line) for line in line_features(words, tags, self._lines)]
        self._warnings = {n for n in range(len(self.lines)) if self._warns(n)}

    def notes(self, length: Length = "normal") -> list[Note]:
        """In the order spoken. Every length has the same warnings."""
        groups = self._groups(self._with_context(self._chosen(length)))
        return _without_repeats([self._note(group) for group in groups])

    @property
    def turns(self) -> np.ndarray:
        """The log-odds that each line turns to a new subject."""
        log_odds = np.diff(np.log(self.tags.turns.clip(min=1e-6)))
        return np.array([log_odds[line[:TURN_WORDS]].mean() for line in self.lines])

    def _probability(self, kind: Kind, words: range) -> float:
        return float(self.tags.kinds[words, KINDS.index(kind)].mean())

    def _step_or_point(self, words: range) -> Kind:
        is_step = self._probability("step", words) > self._probability("point", words)
        return "step" if is_step else "point"

    def _warns(self, number: int) -> bool:
        line = self._lines[number]
        is_likely = self._probability("warning", line.words) >= _LEAST_WARNING
        has_content = self._salience[number] >= _LEAST_WARNING_SALIENCE
        return bool(terms(line.text)) and ((is_likely and has_content) or forbids(line.text))

    def _chosen(self, length: Length) -> set[int]:
        chosen = set(self._warnings)
        room = _LEAST_SHARE[length] * min(len(self.words), _USUAL_WORDS)
        excess = math.log(max(len(self.words), 1) / _USUAL_WORDS)
        for number in sorted(range(len(self.lines)), key=lambda n: -self._salience[n]):
            # However long a tutorial is, its steps are still needed.
            is_step = self._step_or_point(self.lines[number]) == "step"
            harder = min(excess, _MOST_STEP_EXCESS) if is_step else excess
            least = _LEAST_SALIENCE[length] + _LENGTH_WEIGHT * harder
            if self._salience[number] >= (
                min(_LEAST_FALLBACK_SALIENCE, least) if room > 0 else least
            ):
                chosen.add(number)
                room -= len(self.lines[number])
        return chosen

    def _with_context(self, chosen: set[int]) -> list[int]:
        """With the lines that a chosen one depends on."""
        for number in sorted(chosen):
            first = last = number
            earliest = max(number - _MOST_LINES_BACK, 0)
            while first > earliest and refers_back(self._lines[first].text):
                first -= 1
            while first and first - 1 not in chosen and self._lines[first].needs_previous:
                first -= 1
            while last + 1 not in chosen and self._lines[last].needs_next:
                last += 1
            chosen.update(range(first, last + 1))
        return sorted(chosen)

    def _groups(self, chosen: Sequence[int]) -> Iterator[list[int]]:
        group: list[int] = []
        for number in chosen:
            if group and not self._continues(group, number):
                yield group
                group = []
            group.append(number)
        if group:
            yield group

    def _continues(self, group: Sequence[int], number: int) -> bool:
        if group[-1] != number - 1:
            return False
        line = self._lines[number]
        if line.needs_previous or self._lines[number - 1].needs_next:
            return True
        # A line that is only there for a pronoun's sake would be junk on its own.
        if refers_back(line.text) and self._salience[number - 1] < _LEAST_FALLBACK_SALIENCE:
            return True
        fits = line.words.stop - self.lines[group[0]].start <= _MOST_JOINED_WORDS
        is_alike = (number in self._warnings) == (number - 1 in self._warnings)
        is_new = self.tags.firsts[line.words.start, 1] > 0.5 and not refers_back(line.text)
        return fits and is_alike and not is_new

    def _note(self, group: Sequence[int]) -> Note:
        words = range(self.lines[group[0]].start, self.lines[group[-1]].stop)
        kind = "warning" if self._warnings.intersection(group) else self._step_or_point(words)
        spoken = [""]
        for line in (self._lines[number] for number in group):
            spoken[-1] += f" {line.text}"
            if not line.runs_on:
                spoken.append("")
        tidied = filter(None, (tidy(sentence.strip(), kind) for sentence in spoken))
        text = ". ".join(tidied).replace("?.", "?")
        return Note(kind, text, words, max(self._salience[number] for number in group))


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
