"""From manifests and a recipe to a model folder."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout

from stepgist.datasets.batching import select_for_training
from stepgist.datasets.examples import Example
from stepgist.datasets.loading import load_examples, open_features, require_summaries
from stepgist.datasets.manifest import Record, check_files, read_manifests
from stepgist.datasets.splits import in_split, make_splits, read_splits, save_splits
from stepgist.devices import choose_device
from stepgist.errors import InputError, UsageError
from stepgist.models import presets
from stepgist.models.folder import WEIGHTS, ModelFolder, open_folder, save_folder
from stepgist.models.model import Model
from stepgist.perception.frame_encoder import FrameEncoder
from stepgist.perception.perceiver import Perceiver
from stepgist.settings import DEFAULT_SPEECH_MODEL, FEATURE_FILES, Recipe
from stepgist.storage import fingerprint, write_text
from stepgist.training.card import model_card
from stepgist.training.loop import Trainer
from stepgist.training.state import CHECKPOINT, RunState, Validation

_log = logging.getLogger("stepgist")
_RUN, _LOCK = "run.json", ".lock"


def train(
    manifests: Sequence[str | Path],
    output: str | Path,
    *,
    preset: str | None = None,
    start_from: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    speech_model: str = DEFAULT_SPEECH_MODEL,
    device: str = "auto",
) -> Path:
    """Train a model into the folder `output`, or resume the run that is there, and return it.

    `settings` changes the preset by dotted keys. `start_from` supplies the first weights, and the
    recipe too if no preset is named.
    """
    paths, folder, device = [Path(m) for m in manifests], Path(output), choose_device(device)
    start = None if start_from is None else open_folder(start_from)
    preset, recipe = _choose_recipe(preset, start)
    recipe = recipe.with_changes(settings or {})
    _check_folder(folder)

    records = read_manifests(paths)
    splits = make_splits(records, recipe.train.seed, read_splits(start.path) if start else {})
    train_records, validation_records = (
        in_split(records, s, splits) for s in ("train", "validation")
    )
    for name, part in (("train", train_records), ("validation", validation_records)):
        if not part:
            raise InputError(
                f"{paths[0]}: no record is in the {name} split. Add some, or a manifest of them."
            )
        require_summaries(part)
        check_files(part)
    validation_records.sort(key=lambda record: fingerprint(recipe.train.seed, record.id))
    validation_records = validation_records[: recipe.train.validation_records]

    recipe = _fit_to_records(recipe, train_records, start)
    torch.manual_seed(recipe.train.seed)
    model = Model(recipe, device)
    perceiver = Perceiver(recipe.frames, speech_model=speech_model, device=device)
    training = select_for_training(
        load_examples(train_records, recipe, perceiver), recipe, model.codec
    )
    validation = load_examples(validation_records, recipe, perceiver)
    perceiver.release()
    if not training:
        raise InputError(
            f"{paths[0]}: every transcript is empty or too long. Raise data.max_tokens."
        )
    if skipped := len(train_records) - len(training):
        _log.info(
            "Leaving out %d records without frames whose transcript is empty or too long", skipped
        )
    _initialize(model, training, start)
    origin = f"the model `{Path(start.name).name}`" if start else f"the preset `{preset}`"

    def publish(weights: Mapping[str, torch.Tensor], chosen: Validation, state: RunState) -> None:
        sizes = (len(training), len(validation))
        card = model_card(
            origin=origin,
            recipe=model.recipe,
            manifests=paths,
            sizes=sizes,
            chosen=chosen,
            state=state,
        )
        save_folder(folder, preset, model.recipe, weights, card)

    identity = _identity(model.recipe, [*training, *validation], start)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / _LOCK, blocking=False):
            if _claim(folder, identity):
                _log.info("%s: this run is already finished", folder)
                return folder
            save_splits(folder, splits)
            torch.manual_seed(recipe.train.seed)
            if Trainer(model, training, validation, folder, publish).run():
                write_text(folder / _RUN, json.dumps({"identity": identity, "finished": True}))
                (folder / CHECKPOINT).unlink()
            else:
                _log.info("The time budget is spent. To go on, rerun with a higher train.minutes")
    except Timeout:
        raise UsageError(
            f"{folder}: another run is training here. Wait, or choose another folder."
        ) from None
    return folder


def _choose_recipe(preset: str | None, start: ModelFolder | None) -> tuple[str, Recipe]:
    if start is None:
        if preset is None:
            raise UsageError(
                "Name a preset, or a model to start from. `stepgist presets` lists them."
            )
        return preset, presets.preset(preset)
    if preset is None:
        return start.preset, start.recipe
    # The weights fix the architecture; the preset says how to train them.
    named = presets.preset(preset)
    return preset, start.recipe.model_copy(update={"train": named.train, "data": named.data})


def _check_folder(folder: Path) -> None:
    if not folder.exists() or (folder / _RUN).exists():
        return
    if folder.is_file() or any(not path.name.startswith(".") for path in folder.iterdir()):
        raise UsageError(f"{folder}: holds other files. Choose a new or empty folder.")


def _claim(folder: Path, identity: str) -> bool:
    """Mark `folder` as this run's, and say whether the run is finished already."""
    if (folder / _RUN).exists():
        run = json.loads((folder / _RUN).read_bytes())
        if run["identity"] == identity:
            return bool(run["finished"])
        # A run that has saved nothing yet has nothing to lose.
        if any((folder / name).exists() for name in (CHECKPOINT, WEIGHTS)):
            raise UsageError(
                f"{folder}: holds a run with other data or settings. Choose another folder."
            )
    write_text(folder / _RUN, json.dumps({"identity": identity, "finished": False}))
    return False


def _identity(recipe: Recipe, examples: Sequence[Example], start: ModelFolder | None) -> str:
    settings = recipe.model_dump(exclude={"train": {"minutes", "checkpoint_minutes"}})
    data = [(e.id, e.source.text, len(e.source.frames or ()), e.targets) for e in examples]
    return fingerprint(settings, data, start and start.info.revision)


def _fit_to_records(recipe: Recipe, records: Sequence[Record], start: ModelFolder | None) -> Recipe:
    """Record the frame encoder, and drop the targets that the model will never see."""
    if start is not None:
        if (recipe.frames.encoder, recipe.backbone.name) != (
            start.recipe.frames.encoder,
            start.recipe.backbone.name,
        ):
            raise UsageError(
                f"{start.name}: was trained with another backbone or encoder. Keep its own."
            )
        return recipe
    taught = [t for t in recipe.text.targets if any(getattr(record, t) for record in records)]
    recipe = recipe.with_changes({"text.targets": taught})
    if not recipe.has_vision:
        return recipe
    if from_file := next((record for record in records if record.features), None):
        width = open_features(from_file, None).shape[1]
        return recipe.with_changes({"frames.encoder": FEATURE_FILES, "frames.width": width})
    if not any(record.video or record.frames for record in records):
        _log.info(
            "No training record has a video, frames or features: the model will read text alone"
        )
        return recipe.with_changes({"fusion.layers": []})
    encoder = FrameEncoder(recipe.frames.encoder, recipe.frames.revision)
    found = encoder.snapshot
    return recipe.with_changes(
        {
            "frames.encoder": found.name,
            "frames.revision": found.revision,
            "frames.width": encoder.width,
        }
    )


def _initialize(model: Model, training: Sequence[Example], start: ModelFolder | None) -> None:
    if start is not None:
        model.network.load_trained_weights(start.read_weights())
    elif model.network.visual is not None and model.recipe.frames.standardize:
        clips = [example.source.frames.features for example in training if example.source.frames]
        if clips:
            model.network.visual.standardize_like(torch.from_numpy(np.concatenate(clips)))
