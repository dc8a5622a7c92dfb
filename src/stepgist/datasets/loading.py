"""Gathers each record's words and frame features."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from stepgist.background import meanwhile
from stepgist.datasets.examples import Citation, Example
from stepgist.datasets.feature_files import frames_from_file
from stepgist.datasets.manifest import Record, check_files
from stepgist.errors import InputError
from stepgist.media.container import Media, probe
from stepgist.media.frames import chosen_rows
from stepgist.models.codec import Source, join_steps
from stepgist.perception.names import with_names_mended
from stepgist.perception.perceiver import Perceiver
from stepgist.progress import track
from stepgist.records import Frames, Transcript
from stepgist.settings import FEATURE_FILES, Recipe, Target
from stepgist.transcripts.reading import fitted, read_transcript


def load_examples(
    records: Sequence[Record], recipe: Recipe, perceiver: Perceiver, *, with_frames: bool = True
) -> list[Example]:
    check_files(records)
    sees, examples = with_frames and recipe.has_vision, []
    # First, so that a bad file is reported before any video is read.
    stored = {
        r.id: frames_of(r, None, perceiver)
        for r in track(records, "Checking")
        if sees and r.features
    }
    for record in track(records, "Reading records"):
        media = probe(record.video) if record.video else None
        frames = stored.get(record.id)
        if sees and not record.features:
            frames = frames_of(record, media, perceiver)
        transcript = with_names_mended(transcript_of(record, media, perceiver), frames)
        # Spans refer to the `transcript` field, even where segments come with it.
        text = " ".join((record.transcript or "").split()) if record.notes else transcript.text
        texts: dict[Target, str] = {
            "title": record.title,
            "summary": reference_summary(record, recipe),
            "steps": join_steps(record.steps),
        }
        targets = {target: texts[target] for target in recipe.text.targets if texts[target]}
        examples.append(
            Example(record.id, Source(text, frames), targets, _citations(record), record.needs)
        )
    return examples


def _citations(record: Record) -> list[Citation] | None:
    if record.notes is None:
        return None
    words = list(re.finditer(r"\S+", record.transcript or ""))
    starts, ends = [word.start() for word in words], [word.end() for word in words]
    return [
        Citation(
            n.kind, n.text, range(bisect_right(ends, n.span[0]), bisect_left(starts, n.span[1]))
        )
        for n in record.notes
    ]


def reference_summary(record: Record, recipe: Recipe) -> str:
    """Beside notes, a summary needs only to name the topics, which is what an overview does."""
    return (recipe.has_pointer and record.overview) or record.summary


def require_summaries(records: Sequence[Record], *, has_pointer: bool = False) -> None:
    """For a model with a pointer, notes alone or a title alone are labels too."""
    for record in records:
        has_others = record.notes is not None or record.overview or record.title
        if not (record.summary or (has_pointer and has_others)):
            raise InputError(
                f"{record.where}: has no summary. Add one, or draft it with `stepgist label`."
            )


def transcript_of(
    record: Record,
    media: Media | None,
    perceiver: Perceiver,
    language: str | None = None,
    glossary: Sequence[str] = (),
    on_listening: Callable[[], object] = lambda: None,
) -> Transcript:
    if record.segments:
        return Transcript.from_segments("file", record.segments)
    if record.transcript and record.transcript.strip():
        return Transcript(origin="file", text=" ".join(record.transcript.split()))
    if record.subtitles:
        transcript = read_transcript(record.subtitles, "file")
        return fitted(transcript, media) if media else transcript
    return perceiver.hear(media, language, glossary, on_listening) if media else Transcript()


def frames_of(
    record: Record,
    media: Media | None,
    perceiver: Perceiver,
    at_least: int = 0,
    *,
    with_cards: bool = True,
) -> Frames | None:
    settings = perceiver.settings
    if record.features:
        if settings.encoder != FEATURE_FILES:
            raise InputError(
                f"{record.where}: has features from an unknown encoder, and the model reads those "
                f"of {settings.encoder}. Give it the video or frames instead."
            )
        return frames_from_file(record, settings)
    if settings.encoder == FEATURE_FILES:
        return None
    if record.frames:
        rows = chosen_rows(len(record.frames), settings)
        times = np.array(record.frame_times)[rows] if record.frame_times else None
        return Frames(perceiver.see_pictures([record.frames[row] for row in rows]), times)
    if media is None:
        return None
    cards = meanwhile(lambda: perceiver.cards(media) if with_cards else ())
    frames = perceiver.see(media, at_least)
    return frames and replace(frames, cards=cards.result())
