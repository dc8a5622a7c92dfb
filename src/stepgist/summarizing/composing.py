"""A title, a summary, timed steps and chapters, for a transcript of any length."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from stepgist.media.frames import chosen_rows
from stepgist.models.codec import Source
from stepgist.models.decoding import whole_sentences
from stepgist.models.writer import Draft, Writer
from stepgist.notes.chapters import chapter_starts
from stepgist.records import Chapter, Frames, Step, Transcript
from stepgist.settings import Length, Target
from stepgist.summarizing.alignment import Likeness, align
from stepgist.summarizing.parts import Part, split_text

# Features of texts that compare with the frames', if the frame encoder has a text side.
TextEncoder = Callable[[Sequence[str]], np.ndarray | None]

_FINENESS = {"short": 0.4, "normal": 1, "long": 3}
# With fewer tokens a part has too little to summarize.
_SMALLEST_WINDOW = 160
_MOST_SUMMARY_WORDS, _MOST_SUBJECTS = 120, 12


@dataclass(frozen=True)
class Told:
    title: str = ""
    summary: str = ""
    steps: list[Step] = field(default_factory=list)
    chapters: list[Chapter] = field(default_factory=list)


class Material(NamedTuple):
    transcript: Transcript
    frames: Frames | None
    duration: float


class Composer:
    def __init__(self, model: Writer, encode_texts: TextEncoder, length: Length = "normal") -> None:
        self._model, self._encode_texts, self._length = model, encode_texts, length

    def compose(self, videos: Sequence[Material]) -> list[Told]:
        plans = [[(c, self._parts(c)) for c in self._chapters(video)] for video in videos]
        # All parts of all videos are written together, as batches are faster.
        written = iter(self._write([part for plan in plans for _, own in plan for part in own]))
        results = []
        for video, plan in zip(videos, plans, strict=True):
            told = [self._tell(c, own, list(islice(written, len(own)))) for c, own in plan]
            results.append(self._whole(video, [chapter for chapter, _ in plan], told))
        return results

    def _chapters(self, video: Material) -> list[Part]:
        whole, fineness = Part.of(video.transcript, video.frames), _FINENESS[self._length]
        cuts = chapter_starts(whole.spoken, video.frames, fineness) if whole.timed else [0]
        return whole.cut_at(cuts)

    def _whole(self, video: Material, chapters: Sequence[Part], told: Sequence[Told]) -> Told:
        if len(told) == 1:
            return told[0]
        starts = [0, *(round(chapter.spoken[0].start, 2) for chapter in chapters[1:])]
        ends = [*starts[1:], round(max(video.duration, starts[-1]), 2)]
        overall = self._condense([chapter.summary for chapter in told], video.frames)
        return Told(
            overall.title,
            self._covering(overall.summary, told),
            [step for chapter in told for step in chapter.steps],
            [
                Chapter(start=start, end=end, title=own.title or None, summary=own.summary or None)
                for start, end, own in zip(starts, ends, told, strict=True)
            ],
        )

    def _parts(self, chapter: Part) -> list[Part]:
        codec = self._model.codec
        window = codec.window
        if self._length == "long":
            half = min(window, codec.count(chapter.text) * 4 // 3) // 2
            window = min(window, max(half, _SMALLEST_WINDOW))
        return chapter.divide(split_text(chapter.text, codec.count, window))

    def _write(self, parts: Sequence[Part]) -> list[Draft]:
        targets: list[Target] | None = ["title", "summary"] if self._length == "short" else None
        return self._model.write([self._source(part.text, part.frames) for part in parts], targets)

    def _source(self, text: str, frames: Frames | None) -> Source:
        evenly = self._model.recipe.frames.model_copy(update={"sampling": "even"})
        return Source(text, frames and frames.take(chosen_rows(len(frames), evenly)))

    def _tell(self, chapter: Part, parts: Sequence[Part], drafts: Sequence[Draft]) -> Told:
        summaries = [draft.summary for draft in drafts]
        whole = drafts[0] if len(drafts) == 1 else self._condense(summaries, chapter.frames)
        if self._length == "short":
            [brief] = self._model.write([Source(whole.summary)], ["steps"])
            steps = self._timed(brief.steps, chapter)
            return Told(whole.title, whole_sentences(whole.summary, 1), _distinct(steps))
        steps = [
            s for d, part in zip(drafts, parts, strict=True) for s in self._timed(d.steps, part)
        ]
        summary = " ".join(summaries) if self._length == "long" else whole.summary
        return Told(whole.title, summary, _distinct(steps))

    def _timed(self, steps: Sequence[str], part: Part) -> list[Step]:
        steps = list(dict.fromkeys(steps))
        if not part.timed:
            return [Step(text=s.text, evidence=s.evidence) for s in align(steps, part.spoken)]
        frames, likeness = part.frames, None
        if steps and frames and frames.times is not None:
            texts = self._encode_texts(steps)
            likeness = None if texts is None else Likeness(texts @ frames.features.T, frames.times)
        return align(steps, part.spoken, likeness)

    def _condense(self, summaries: Sequence[str], frames: Frames | None) -> Draft:
        """A title and a summary of summaries, in rounds if they do not fit the window."""
        codec = self._model.codec
        while len(texts := split_text(self._digest(summaries), codec.count, codec.window)) > 1:
            summaries = [
                d.summary for d in self._model.write(list(map(Source, texts)), ["summary"])
            ]
        return self._model.write([self._source(texts[0], frames)], ["title", "summary"])[0]

    def _digest(self, summaries: Sequence[str]) -> str:
        # Summaries of at most a third of the window make every round shorter than the one before.
        codec = self._model.codec
        return " ".join(codec.excerpt(summary, codec.window // 3) for summary in summaries)

    def _covering(self, summary: str, chapters: Sequence[Told]) -> str:
        """A summary of summaries favours the first, so a second sentence names every subject."""
        subjects = [chapter.title for chapter in chapters if chapter.title]
        if not subjects:
            return summary
        if len(subjects) > _MOST_SUBJECTS:
            groups = np.array_split(np.array(subjects), _MOST_SUBJECTS)
            sources = [Source(". ".join(group) + ".") for group in groups]
            drafts = self._model.write(sources, ["title"])
            subjects = [
                g[0] if len(g) == 1 else d.title or g[0]
                for g, d in zip(groups, drafts, strict=True)
            ]
        covered = f"It covers: {'; '.join(dict.fromkeys(s.rstrip('.') for s in subjects))}."
        both = f"{whole_sentences(summary, 1)} {covered}".strip()
        return both if len(both.split()) <= _MOST_SUMMARY_WORDS else covered


def _distinct(steps: Iterable[Step]) -> list[Step]:
    first: dict[str, Step] = {}
    for step in steps:
        first.setdefault(step.text.casefold(), step)
    return list(first.values())
