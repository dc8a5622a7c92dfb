"""What goes into note taking, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stepgist.media.frames import chosen_rows
from stepgist.notes.chapters import chapter_starts, slide_title
from stepgist.results import Chapter, ChapterMark, Frames, Notice, Segment, Step, Transcript
from stepgist.settings import FrameSettings, Length
from stepgist.vision.screen.values import Screen

# The limits of a summary that a writer checks.
MOST_SUMMARY_WORDS = 60
MOST_WORDS_WITH_CHAPTERS = 120
# Above 1, a smaller change of subject starts a chapter.
_FINENESS = {"short": 0.4, "normal": 1, "long": 3}


class Lesson(NamedTuple):
    """What a writer reads. `duration` is in seconds, and `marks` are the author's chapters.

    `screen` is what a screen recording shows: what is typed, and its slides.
    """

    transcript: Transcript
    frames: Frames | None = None
    duration: float = 0
    marks: Sequence[ChapterMark] = ()
    screen: Screen = Screen()


@dataclass(frozen=True)
class Notes:
    """What a writer gives. Text that it could not write is empty."""

    title: str = ""
    summary: str = ""
    steps: list[Step] = field(default_factory=list)
    chapters: list[Chapter] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


def plan_chapters(
    lesson: Lesson, lines: Sequence[Segment], length: Length, turns: np.ndarray | None = None
) -> tuple[list[Chapter], list[int]]:
    """The chapters, with only an author's or a slide's title, and the line each starts with.

    Both lists are empty for a lesson in one piece.

    Args:
        lesson: Its author's marks, if it has any, are the chapters.
        lines: Its transcript, in lines.
        length: Longer notes get finer chapters.
        turns: A pointer's log-odds that each line turns to a new subject.
    """
    if not (lesson.transcript.segments and lines):
        return [], []
    marks = list(lesson.marks)
    if marks:
        if lines[0].start < marks[0].start:
            marks.insert(0, ChapterMark(start=0))
        starts = [round(line.start, 2) for line in lines]
        firsts = np.searchsorted(starts, [mark.start for mark in marks]).tolist()
    else:
        slides = lesson.screen.slides
        firsts = chapter_starts(lines, lesson.frames, _FINENESS[length], slides, turns)
        marks = [ChapterMark(start=round(lines[n].start, 2) if n else 0) for n in firsts]
    if len(marks) < 2:
        return [], []
    ends = [*(mark.start for mark in marks[1:]), round(max(lesson.duration, marks[-1].start), 2)]
    chapters: list[Chapter] = []
    for mark, end in zip(marks, ends, strict=True):
        shown = slide_title(lesson.screen.slides, mark.start, end)
        # A title that stays over several chapters would not tell them apart.
        is_new = all(shown != chapter.title for chapter in chapters)
        title = mark.title or (shown if is_new else None)
        chapters.append(Chapter(start=mark.start, end=end, title=title, summary=None))
    return chapters, firsts


def described(chapter: Chapter, title: str, summary: str) -> Chapter:
    """The chapter with a model's text. A title that it has stays."""
    texts = {"title": chapter.title or title or None, "summary": summary or None}
    return chapter.model_copy(update=texts)


def even_frames(frames: Frames | None, settings: FrameSettings) -> Frames | None:
    """As many frames as the model reads, from start to end."""
    if not frames or len(frames) <= settings.count:
        return frames
    return frames.take(chosen_rows(len(frames), settings.model_copy(update={"sampling": "even"})))
