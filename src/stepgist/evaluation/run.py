"""Scores a model folder on one split of some manifests."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from stepgist.datasets.examples import FrameChoice, choose_frames
from stepgist.datasets.loading import load_examples, require_summaries
from stepgist.datasets.manifest import Split, read_manifests
from stepgist.datasets.splits import in_split, read_splits
from stepgist.devices import choose_device
from stepgist.errors import InputError, UsageError
from stepgist.evaluation.scoring import score_summaries
from stepgist.models.folder import READY, open_folder
from stepgist.models.model import Model
from stepgist.perception.perceiver import Perceiver
from stepgist.records import ModelInfo
from stepgist.settings import DEFAULT_SPEECH_MODEL


class Evaluation(BaseModel):
    """`cut` counts the transcripts that were longer than the model's window."""

    scores: dict[str, float]
    model: ModelInfo
    split: Split
    frames: FrameChoice
    records: int
    cut: int
    predictions: dict[str, str]


def evaluate(
    manifests: Sequence[str | Path],
    model: str | Path = READY,
    *,
    split: Split = "test",
    frames: FrameChoice = "true",
    settings: Mapping[str, Any] | None = None,
    speech_model: str = DEFAULT_SPEECH_MODEL,
    device: str = "auto",
) -> Evaluation:
    """ROUGE of the model's summaries. As in the papers, it reads each transcript's first window.

    `settings` changes how the model decodes, by keys such as `decoding.beams`.
    """
    if fixed := [key for key in settings or {} if not key.startswith("decoding.")]:
        raise UsageError(f"{fixed[0]}: is fixed by training. Only decoding.* settings can change.")
    folder, device = open_folder(model), choose_device(device)
    recipe = folder.recipe.with_changes(settings or {})
    paths = [Path(manifest) for manifest in manifests]
    records = in_split(read_manifests(paths), split, read_splits(folder.path))
    if not records:
        raise InputError(f"{paths[0]}: no record is in the {split} split. Choose another split.")
    require_summaries(records)
    perceiver = Perceiver(recipe.frames, speech_model=speech_model, device=device)
    examples = load_examples(records, recipe, perceiver, with_frames=frames != "none")
    tower = perceiver.tower_to_train() if recipe.has_vision else None
    perceiver.release()
    if recipe.has_vision:
        examples = choose_frames(examples, frames)
    loaded = Model.load(replace(folder, recipe=recipe), device, tower)
    scores, summaries = score_summaries(loaded, examples)
    return Evaluation(
        scores=scores,
        model=folder.info,
        split=split,
        frames=frames,
        records=len(examples),
        cut=sum(loaded.codec.count(e.source.text) > loaded.codec.window for e in examples),
        predictions={e.id: summary for e, summary in zip(examples, summaries, strict=True)},
    )
