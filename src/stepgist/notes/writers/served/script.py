"""A lesson as the lines that a model may cite, with the speaker's words to fall back on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from stepgist.notes.grammar import (
    MISTAKE,
    forbids,
    governs,
    is_fragment,
    is_qualified,
    lacks_main_clause,
    refers_back,
)
from stepgist.notes.lesson import Lesson
from stepgist.notes.pointer.needs import needs_of
from stepgist.notes.pointer.pointing import Note, PointedSpeech
from stepgist.notes.pointer.tagger import Tagger
from stepgist.notes.writers.served.languages import ENGLISH, LANGUAGES, Language
from stepgist.notes.writers.served.tokens import tokens_of
from stepgist.results import Segment, Transcript
from stepgist.settings import Length
from stepgist.transcripts.language import foreign_language
from stepgist.transcripts.lines import (
    LONGEST_SENTENCE,
    Cutting,
    Word,
    cut_lines,
    ends_sentence,
    pauses_after,
    segment_of,
    sentence_ranges,
    words_of,
)

# Without the pointer, a sentence is cut only where it is too long to be one.
_CUTTING = Cutting(likely=0.9, long_words=40, most_words=40)
# Characters of the screen's text for one line.
_MOST_SCREEN_CHARACTERS = 160
# Full stops of the scripts that have their own.
_FULL_STOPS = ("。", "！", "？", "।", "؟", "۔")


@dataclass(frozen=True)
class Script:
    """`lines` are places in `words`, and `quotes` the notes that the built-in model would take.

    `code` is that of the text's language. `pieces` are the lines before any were joined.
    """

    code: str
    words: Sequence[Word]
    pieces: Sequence[range]
    lines: Sequence[range]
    quotes: Sequence[Note]
    # The places of the words in the quotes that even a shorter result would have.
    salient: frozenset[int] = frozenset()
    needs: Sequence[str] = ()
    screen_text: Sequence[Segment] = field(default=())
    # For each piece, as in `PointedSpeech`. None where no pointer read the speech.
    turns: np.ndarray | None = None

    @property
    def is_pointed(self) -> bool:
        return self.turns is not None

    @property
    def language(self) -> Language | None:
        return LANGUAGES.get(self.code)

    def span(self, first: int, last: int) -> range:
        """The places of the words in these lines."""
        return range(self.lines[first].start, self.lines[last].stop)

    def text(self, places: range) -> str:
        return _text(self.words, places)

    def screen(self, places: range) -> str:
        """The text that appears on screen while these words are said."""
        start, end = (
            self.words[places.start].start,
            self.words[min(places.stop, len(self.words) - 1)].start,
        )
        shown = (" ".join(s.text.split()) for s in self.screen_text if start <= s.start < end)
        text = " | ".join(shown)
        return (
            text
            if len(text) <= _MOST_SCREEN_CHARACTERS
            else text[:_MOST_SCREEN_CHARACTERS].rpartition(" ")[0]
        )


def language_of(transcript: Transcript) -> str:
    """The code of the language that `transcript` is written in."""
    heard = transcript.language if transcript.origin == "speech" else None
    return heard or foreign_language(transcript.text) or "en"


def script_of(lesson: Lesson, load_tagger: Callable[[], Tagger | None], length: Length) -> Script:
    """The script of `lesson`, for notes of this `length`. The pointer reads only English."""
    code, words = language_of(lesson.transcript), words_of(lesson.transcript)
    shown = lesson.frames.screen_text if lesson.frames and lesson.transcript.segments else ()
    if lesson.transcript.segments:
        entries = (entry for entry in lesson.screen.entries if entry.is_confirmed)
        shown = (*shown, *(Segment(start=e.start, end=e.end, text=e.text) for e in entries))
    tagger = load_tagger() if code == "en" else None
    if tagger is None:
        language = LANGUAGES.get(code)
        pieces = _sentences(words)
        lines = _joined(words, pieces, language, ())
        texts = ((line, _text(words, line)) for line in lines)
        warnings = [
            Note("warning", t.rstrip("."), line, 0) for line, t in texts if _warns(t, language)
        ]
        return Script(code, words, pieces, lines, warnings, screen_text=shown)
    speech = PointedSpeech(words, tagger([word.text for word in words]))
    quotes = speech.notes(length)
    salient = frozenset(place for note in speech.notes("short") for place in note.words)
    lines = _joined(words, speech.lines, ENGLISH, quotes)
    needs = needs_of(speech)
    return Script(code, words, speech.lines, lines, quotes, salient, needs, shown, speech.turns)


def _text(words: Sequence[Word], places: range) -> str:
    return segment_of(words, places).text


def _warns(text: str, language: Language | None) -> bool:
    return forbids(text) if language is ENGLISH else bool(language and language.warns(text))


def _sentences(words: Sequence[Word]) -> list[range]:
    texts = [word.text for word in words]
    commas = np.array([text.endswith((",", ";", ":")) for text in texts], bool)
    stops = np.maximum(0.4 * pauses_after(words), 0.1 * commas)
    stops[[text.endswith(_FULL_STOPS) for text in texts]] = 1
    return cut_lines(texts, stops, _CUTTING)


def _joined(
    words: Sequence[Word],
    pieces: Sequence[range],
    language: Language | None,
    quotes: Sequence[Note],
) -> list[range]:
    """The pieces, joined where one could be misread without the other, as within a warning."""
    within = {place for note in quotes if note.kind == "warning" for place in note.words[1:]}
    sentences = sentence_ranges([word.text for word in words])
    sentence_starts = {n: s.start for s in sentences if len(s) <= LONGEST_SENTENCE for n in s}
    lines = list(pieces[:1])
    for piece, following in pairwise(pieces):
        before = range(min(sentence_starts.get(piece.start, piece.start), piece.start), piece.stop)
        texts = _text(words, before), _text(words, following)
        if following.start in within or (language and _belong_together(*texts, language)):
            lines[-1] = range(lines[-1].start, following.stop)
        else:
            lines.append(following)
    return lines


def _belong_together(text: str, following: str, language: Language) -> bool:
    has_ended = ends_sentence(text.split()[-1], following.split()[0])
    if language is not ENGLISH:
        roles = {token.role for token in tokens_of(text, language)}
        return not has_ended and bool(roles & {"negation", "condition"})
    if not has_ended:
        return governs(text, following) or is_qualified(text, following)
    # "Pull the cord. That is a mistake" must not lose its second half.
    is_verdict = refers_back(following) and MISTAKE.search(following)
    return bool(
        is_verdict or MISTAKE.search(text) or lacks_main_clause(text) or is_fragment(following)
    )
