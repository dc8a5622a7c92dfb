"""Fills the cache with the transcripts and frame features of a manifest's records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepgist.datasets.loading import frames_of, transcript_of
from stepgist.datasets.manifest import check_files, read_manifests
from stepgist.devices import choose_device
from stepgist.errors import InputError
from stepgist.media.container import probe
from stepgist.models import presets
from stepgist.perception.perceiver import Perceiver
from stepgist.progress import track
from stepgist.settings import DEFAULT_SPEECH_MODEL


@dataclass
class Extraction:
    """Counts of records, and a message for each one that could not be read."""

    records: int = 0
    with_words: int = 0
    with_frames: int = 0
    failures: list[str] = field(default_factory=list)


def extract(
    manifests: Sequence[str | Path],
    *,
    preset: str = "ready",
    settings: Mapping[str, Any] | None = None,
    encoder: str | None = None,
    frame_count: int | None = None,
    speech_model: str = DEFAULT_SPEECH_MODEL,
    device: str = "auto",
) -> Extraction:
    """Do the slow reading ahead of `train` and `evaluate`, for a preset and its `settings`."""
    changes = {"frames.encoder": encoder, "frames.count": frame_count}
    given = {key: value for key, value in changes.items() if value is not None}
    recipe = presets.preset(preset).with_changes({**(settings or {}), **given})
    records = read_manifests([Path(manifest) for manifest in manifests])
    check_files(records)
    perceiver = Perceiver(recipe.frames, speech_model=speech_model, device=choose_device(device))
    done = Extraction(records=len(records))
    for record in track(records, "Extracting"):
        try:
            media = probe(record.video) if record.video else None
            done.with_words += bool(transcript_of(record, media, perceiver).text)
            if recipe.has_vision:
                done.with_frames += bool(record.features or frames_of(record, media, perceiver))
        except InputError as error:
            done.failures.append(str(error))
    return done
