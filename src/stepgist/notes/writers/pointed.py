"""From speech and frames to notes, needs, chapters, a title and a summary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from stepgist.notes.key_frames import TextEncoder
from stepgist.notes.lesson import (
    MOST_SUMMARY_WORDS,
    MOST_WORDS_WITH_CHAPTERS,
    Lesson,
    Notes,
    described,
    even_frames,
    plan_chapters,
)
from stepgist.notes.overview.digest import Digest, digest_of
from stepgist.notes.overview.headings import chapter_overview
from stepgist.notes.overview.selection import Overview, checked_overview, evidence_of
from stepgist.notes.pointer.needs import needs_of
from stepgist.notes.pointer.pointing import Note, PointedSpeech
from stepgist.notes.pointer.tagger import Tagger
from stepgist.notes.seq2seq.generator import Draft, TextGenerator
from stepgist.notes.writers.steps import steps_of
from stepgist.results import Chapter, Frames
from stepgist.settings import Length
from stepgist.transcripts.lines import segment_of, words_of

_MOST_CHAPTER_TOPICS = 10


@dataclass(frozen=True)
class _Plan:
    """`digests` has the whole lesson's, and then each chapter's."""

    speech: PointedSpeech
    chapters: list[Chapter]
    digests: list[Digest]


class PointedWriter:
    """The pointer quotes the notes, and ClipSum writes titles and summaries from them."""

    def __init__(
        self,
        tagger: Tagger,
        writer: TextGenerator,
        encode_texts: TextEncoder,
        length: Length = "normal",
    ) -> None:
        self._tagger, self._writer, self._encode_texts = tagger, writer, encode_texts
        self._length = length

    def summarize_batch(self, lessons: Sequence[Lesson]) -> list[Notes]:
        plans = [self._plan(lesson) for lesson in lessons]
        # All chapters of all lessons are written together, as batches are faster.
        digests = [digest for plan in plans for digest in plan.digests]
        drafts = iter(self._drafts(digests))
        return [
            self._notes(lesson, plan, list(islice(drafts, len(plan.digests))))
            for lesson, plan in zip(lessons, plans, strict=True)
        ]

    def _plan(self, lesson: Lesson) -> _Plan:
        words = words_of(lesson.transcript)
        texts = [word.text for word in words]
        speech = PointedSpeech(words, self._tagger(texts))
        # Summaries are always written from as many notes as the model was trained on.
        notes = speech.notes()

        def digest(places: range, frames: Frames | None) -> Digest:
            within = [note for note in notes if note.words.start in places]
            chosen = even_frames(frames, self._writer.recipe.frames)
            return digest_of(texts[places.start : places.stop], within, chosen, self._writer.codec)

        spoken = [segment_of(words, line) for line in speech.lines]
        chapters, firsts = plan_chapters(lesson, spoken, self._length, speech.turns)
        starts = [*(line.start for line in speech.lines), len(words)]
        digests = [digest(range(len(words)), lesson.frames)]
        for chapter, (first, end) in zip(chapters, pairwise([*firsts, len(spoken)]), strict=True):
            frames = lesson.frames and lesson.frames.between(chapter.start, chapter.end)
            digests.append(digest(range(starts[first], starts[end]), frames))
        return _Plan(speech, chapters, digests)

    def _drafts(self, digests: Sequence[Digest]) -> list[Draft | None]:
        """None where nothing is said."""
        drafts = iter(self._writer.write([d.source for d in digests if d.source.speech]))
        return [next(drafts) if digest.source.speech else None for digest in digests]

    def _overview(self, draft: Draft | None, digest: Digest, *, is_chapter: bool) -> Overview:
        if draft is None:
            return Overview()
        if not self._writer.recipe.decoding.faithful:
            return Overview(draft.title, draft.summary)
        check = chapter_overview if is_chapter else checked_overview
        return check(draft, evidence_of(digest, self._writer.codec))

    def _notes(self, lesson: Lesson, plan: _Plan, drafts: Sequence[Draft | None]) -> Notes:
        whole, *parts = (
            self._overview(draft, digest, is_chapter=place > 0)
            for place, (draft, digest) in enumerate(zip(drafts, plan.digests, strict=True))
        )
        if topics := dict(next(iter(part.topics.items())) for part in parts if part.topics):
            whole = whole._replace(topics=_spread(topics, whole.topics))
        if self._length == "short" and whole.lead:
            whole = whole._replace(topics={})
        chapters = [
            described(chapter, part.title, part.summary(MOST_SUMMARY_WORDS))
            for chapter, part in zip(plan.chapters, parts, strict=True)
        ]
        notes = plan.speech.notes(self._length)
        return Notes(
            title=whole.title,
            summary=whole.summary(MOST_WORDS_WITH_CHAPTERS if chapters else MOST_SUMMARY_WORDS),
            steps=steps_of(lesson, plan.speech.words, notes, self._encode_texts),
            chapters=chapters,
            needs=needs_of(plan.speech),
        )


def _spread(topics: Mapping[str, Note], others: Mapping[str, Note]) -> Mapping[str, Note]:
    """A topic from each chapter, or from some of many, unless the whole lesson gave more."""
    if len(topics) < len(others):
        return others
    rows = np.linspace(0, len(topics) - 1, min(len(topics), _MOST_CHAPTER_TOPICS))
    return dict(list(topics.items())[row] for row in rows.round().astype(int))
