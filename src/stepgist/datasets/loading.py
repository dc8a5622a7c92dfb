"""Gathers each record's words and frame features."""

from collections.abc import Sequence

import numpy as np

from stepgist.datasets.examples import Example
from stepgist.datasets.manifest import Record, check_files
from stepgist.errors import InputError
from stepgist.media.container import Media, probe
from stepgist.media.subtitles import read_transcript
from stepgist.models.codec import Source, join_steps
from stepgist.perception.perceiver import Perceiver
from stepgist.progress import track
from stepgist.records import Frames, Transcript
from stepgist.settings import FEATURE_FILES, Recipe, Target


def load_examples(
    records: Sequence[Record], recipe: Recipe, perceiver: Perceiver, *, with_frames: bool = True
) -> list[Example]:
    check_files(records)
    examples = []
    for record in track(records, "Reading records"):
        media = probe(record.video) if record.video else None
        frames = frames_of(record, media, perceiver) if with_frames and recipe.has_vision else None
        source = Source(transcript_of(record, media, perceiver).text, frames)
        texts: dict[Target, str] = {
            "title": record.title,
            "summary": record.summary,
            "steps": join_steps(record.steps),
        }
        targets = {target: texts[target] for target in recipe.text.targets if texts[target]}
        examples.append(Example(record.id, source, targets))
    return examples


def require_summaries(records: Sequence[Record]) -> None:
    for record in records:
        if not record.summary:
            raise InputError(f"{record.where}: has no summary. Add one, or remove the record.")


def transcript_of(
    record: Record, media: Media | None, perceiver: Perceiver, language: str | None = None
) -> Transcript:
    if record.segments:
        return Transcript.from_segments("file", record.segments)
    if record.transcript:
        return Transcript(origin="file", text=" ".join(record.transcript.split()))
    if record.subtitles:
        return read_transcript(record.subtitles, "file")
    return perceiver.hear(media, language) if media else Transcript()


def frames_of(record: Record, media: Media | None, perceiver: Perceiver) -> Frames | None:
    settings = perceiver.settings
    if record.features:
        if settings.encoder != FEATURE_FILES:
            raise InputError(
                f"{record.where}: has features from an unknown encoder, and the model reads those "
                f"of {settings.encoder}. Give it the video or frames instead."
            )
        features = open_features(record, settings.width)
        rows = _even_rows(len(features), settings.count)
        features = np.array(features[rows], np.float32)
        if not np.isfinite(features).all():
            raise InputError(
                f"{record.where}: {record.features} holds NaN or infinity. Extract it again."
            )
    elif settings.encoder == FEATURE_FILES:
        return None
    elif record.frames:
        rows = _even_rows(len(record.frames), settings.count)
        features = perceiver.see_pictures([record.frames[row] for row in rows])
    else:
        return perceiver.see(media) if media else None
    return Frames(features, np.array(record.frame_times)[rows] if record.frame_times else None)


def open_features(record: Record, width: int | None) -> np.ndarray:
    assert record.features is not None
    name = f"{record.where}: {record.features}"
    try:
        features: np.ndarray = np.lib.format.open_memmap(record.features, mode="r")
    except (OSError, ValueError):
        raise InputError(f"{name} is not an array of numbers. Write it with numpy.save.") from None
    if (
        features.ndim != 2
        or features.dtype.kind not in "fiu"
        or width not in (None, features.shape[1])
    ):
        raise InputError(
            f"{name} holds {features.dtype} of shape {features.shape}. "
            f"Give numbers of shape (time, {width or 'width'})."
        )
    if len(record.frame_times) not in (0, len(features)):
        raise InputError(f"{name} and frame_times differ in length. Give one time a row.")
    return features


def _even_rows(available: int, count: int) -> np.ndarray:
    return np.linspace(0, available - 1, min(available, count)).astype(int)
