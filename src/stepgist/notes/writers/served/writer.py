"""Asks the model for a lesson's notes, a window at a time, and then for titles and summaries."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, groupby, pairwise

import numpy as np

from stepgist.notes import notices
from stepgist.notes.key_frames import TextEncoder
from stepgist.notes.lesson import (
    MOST_SUMMARY_WORDS,
    MOST_WORDS_WITH_CHAPTERS,
    Lesson,
    Notes,
    described,
    plan_chapters,
)
from stepgist.notes.pointer.pointing import Note
from stepgist.notes.pointer.tagger import Tagger
from stepgist.notes.writers.protocol import Writer
from stepgist.notes.writers.served.notes import checked_needs, checked_notes, sources_of
from stepgist.notes.writers.served.overview import checked_summary, checked_title, within
from stepgist.notes.writers.served.prompts import Drafts, ask_for_notes, ask_for_overview
from stepgist.notes.writers.served.script import Script, script_of
from stepgist.notes.writers.served.translation import translated
from stepgist.notes.writers.steps import steps_of
from stepgist.results import Chapter
from stepgist.runtime.chat import ChatClient, PromptCutError
from stepgist.runtime.progress import track
from stepgist.settings import Length
from stepgist.transcripts.lines import segment_of

# Bytes of text in one request. With the answer, they fit Ollama's usual context of 4,096 tokens.
_WINDOW_BYTES = 3000
# Characters of the speech's start, which often names the subject.
_OPENING_CHARACTERS = 200
_FEWEST_SUMMARY_WORDS = 12
_MOST_NEEDS = 20


class ServedWriter:
    """A model on a server writes, and what the speech does not support gives way.

    Args:
        client: The model.
        load_tagger: Gives the pointer, whose quotes and warnings back the model's notes.
        load_built_in: Gives the writer whose English titles and summaries replace failed ones.
        encode_texts: As for `with_key_frames`.
        length: How much to write.
        language: The code of the language to write in, if not the lesson's own.
    """

    def __init__(
        self,
        client: ChatClient,
        load_tagger: Callable[[], Tagger | None],
        load_built_in: Callable[[], Writer],
        encode_texts: TextEncoder,
        length: Length = "normal",
        language: str | None = None,
    ) -> None:
        self._client, self._load_tagger, self._load_built_in = client, load_tagger, load_built_in
        self._encode_texts, self._length, self._language = encode_texts, length, language

    def summarize_batch(self, lessons: Sequence[Lesson]) -> list[Notes]:
        return [self._summarize(lesson) for lesson in lessons]

    def _summarize(self, lesson: Lesson) -> Notes:
        script = script_of(lesson, self._load_tagger, self._length)
        answers = [
            a for window in track(_windows(script), "Writing") for a in self._ask(script, window)
        ]
        checks = [checked_notes(script, window, drafts) for window, drafts in answers]
        notes = [note for checked in checks for note in checked.notes]
        needs = checked_needs(script, [name for _, drafts in answers for name in drafts.needs])
        if script.is_pointed and not (needs and all(checked.is_trusted for checked in checks)):
            needs = list(script.needs)
        written, replaced = self._overviews(lesson, script, notes)
        written = replace(
            written,
            steps=steps_of(lesson, script.words, notes, self._encode_texts),
            needs=needs[:_MOST_NEEDS],
        )
        warnings = [
            *notices.about_checks(
                written=sum(checked.written for checked in checks),
                failed=sum(checked.failed for checked in checks),
                restored=sum(checked.restored for checked in checks),
                replaced=replaced,
            ),
            *notices.about_answers(len(answers), sum(not drafts.is_whole for _, drafts in answers)),
        ]
        if script.language is None:
            warnings.append(notices.only_quoted(script.code))
        if self._language not in (None, script.code):
            written, left = translated(self._client, written, script.code, self._language)
            warnings.append(notices.notes_translated(script.code, self._language, left))
        return replace(written, warnings=warnings)

    def _ask(self, script: Script, window: range) -> Iterator[tuple[range, Drafts]]:
        """The answer for `window`, or for its parts if the server cannot read it whole."""
        lines = [_shown(script, number) for number in window]
        try:
            yield window, ask_for_notes(self._client, lines, script.code, self._length)
        except PromptCutError:
            if len(window) == 1:
                raise
            for half in (window[: len(window) // 2], window[len(window) // 2 :]):
                yield from self._ask(script, half)

    def _overviews(
        self, lesson: Lesson, script: Script, notes: Sequence[Note]
    ) -> tuple[Notes, int]:
        """The title, the summary and the chapters, and how many of their texts gave way."""
        spoken = [segment_of(script.words, piece) for piece in script.pieces]
        chapters, firsts = plan_chapters(lesson, spoken, self._length, script.turns)
        starts = [*(piece.start for piece in script.pieces), len(script.words)]
        parts = [
            range(starts[first], starts[end]) for first, end in pairwise([*firsts, len(spoken)])
        ]
        built_in = cache(lambda: self._load_built_in().summarize_batch([lesson])[0])
        texts, replaced = [], 0
        for number, part in enumerate([range(len(script.words)), *parts]):
            inside = [note for note in notes if note.words.start in part]
            words = MOST_WORDS_WITH_CHAPTERS if chapters and not number else MOST_SUMMARY_WORDS
            title, summary = self._overview(script, part, inside, words) if inside else ("", "")
            replaced += (not title) + (not summary) if inside else 0
            if part and script.is_pointed and not (title and summary):
                other: Notes | Chapter = built_in().chapters[number - 1] if number else built_in()
                title, summary = title or other.title or "", summary or other.summary or ""
            texts.append((title, summary or within([note.text for note in inside], words)))
        (title, summary), *others = texts
        chapters = [described(chapter, *two) for chapter, two in zip(chapters, others, strict=True)]
        return Notes(title, summary, chapters=chapters), replaced

    def _overview(
        self, script: Script, part: range, notes: Sequence[Note], words: int
    ) -> tuple[str, str]:
        """The title and the summary of the words in `part`. Each is empty if it fails."""
        opening = script.text(part)[:_OPENING_CHARACTERS].rpartition(" ")[0]
        texts = _spread([note.text for note in notes])
        title, summary = ask_for_overview(self._client, opening, texts, script.code, words)
        sources = sources_of(script, part, notes)
        summary = checked_summary(summary, sources, script.language, words)
        title = checked_title(title, sources, script.language)
        return title, summary if len(summary.split()) >= _FEWEST_SUMMARY_WORDS else ""


def _shown(script: Script, number: int) -> str:
    line = script.lines[number]
    screen = script.screen(line)
    return f"{script.text(line)} [screen: {screen}]" if screen else script.text(line)


def _windows(script: Script) -> list[range]:
    """Runs of lines of similar length, by their numbers."""
    ends = list(accumulate(len(_shown(script, n).encode()) for n in range(len(script.lines))))
    size = ends[-1] / math.ceil(ends[-1] / _WINDOW_BYTES)
    runs = (list(run) for _, run in groupby(range(len(ends)), lambda n: (ends[n] - 1) // size))
    return [range(run[0], run[-1] + 1) for run in runs]


def _spread(texts: Sequence[str]) -> list[str]:
    """As many of `texts` as fit one request, from start to end."""
    share = min(_WINDOW_BYTES / len(" ".join(texts).encode()), 1)
    rows = np.linspace(0, len(texts) - 1, math.ceil(share * len(texts)))
    return [texts[row] for row in rows.round().astype(int)]
