"""Makes examples of records."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from stepgist.errors import InputError
from stepgist.inputs.loading import frames_of, transcript_of
from stepgist.inputs.manifest import Record, check_files
from stepgist.inputs.media_reader import MediaReader
from stepgist.media.container import probe
from stepgist.notes.seq2seq.codec import Source, join_steps
from stepgist.research.datasets.examples import Citation, Example
from stepgist.runtime.progress import track
from stepgist.settings import Recipe, Target
from stepgist.vision.spelling import with_names_mended


def load_examples(
    records: Sequence[Record], recipe: Recipe, reader: MediaReader, *, with_frames: bool = True
) -> list[Example]:
    """An example for each record, in order.

    Args:
        records: Rows of manifests.
        recipe: Says which targets and frames the model reads.
        reader: Transcribes and encodes what the records do not bring themselves.
        with_frames: False leaves all frames unread.
    """
    check_files(records)
    sees, examples = with_frames and recipe.has_vision, []
    # First, so that a bad file is reported before any video is read.
    stored = {
        r.id: frames_of(r, None, reader) for r in track(records, "Checking") if sees and r.features
    }
    for record in track(records, "Reading records"):
        media = probe(record.video) if record.video else None
        frames = stored.get(record.id)
        if sees and not record.features:
            frames = frames_of(record, media, reader)
        transcript = with_names_mended(transcript_of(record, media, reader), frames)
        # Spans refer to the `transcript` field, even where segments come with it.
        text = " ".join((record.transcript or "").split()) if record.notes else transcript.text
        texts: dict[Target, str] = {
            "title": record.title,
            "summary": reference_summary(record, recipe),
            "steps": join_steps(record.steps),
        }
        targets = {target: texts[target] for target in recipe.text.targets if texts[target]}
        notes = citations_of(record)
        steps = [step for step in record.steps if step and notes is None]
        words_in = _word_finder(record)
        ratings = [(line.rating, words_in(*line.span)) for line in record.line_ratings]
        starts = record.subject_turns
        turns = starts and [words_in(start, start).start for start in starts]
        source = Source(text, frames)
        examples.append(
            Example(record.id, source, targets, notes, record.needs, steps, ratings, turns)
        )
    return examples


def citations_of(record: Record) -> list[Citation] | None:
    """The record's `notes`, with their spans as places of the words of its `transcript`."""
    if record.notes is None:
        return None
    words_in = _word_finder(record)
    return [Citation(note.kind, note.text, words_in(*note.span)) for note in record.notes]


def _word_finder(record: Record) -> Callable[[int, int], range]:
    """From a range of the characters of the record's `transcript` to the places of its words."""
    words = list(re.finditer(r"\S+", record.transcript or ""))
    starts, ends = [word.start() for word in words], [word.end() for word in words]
    return lambda start, end: range(bisect_right(ends, start), bisect_left(starts, end))


def reference_summary(record: Record, recipe: Recipe) -> str:
    """Beside notes, a summary needs only to name the topics, which is what an overview does."""
    return (recipe.has_pointer and record.overview) or record.summary


def require_summaries(records: Sequence[Record], *, has_pointer: bool = False) -> None:
    """For a model with a pointer, notes, steps or a title alone are labels too."""
    for record in records:
        has_others = record.notes is not None or record.steps or record.overview or record.title
        if not (record.summary or (has_pointer and has_others)):
            raise InputError(
                f"{record.where}: has no summary. Add one, or draft it with `stepgist label`."
            )
