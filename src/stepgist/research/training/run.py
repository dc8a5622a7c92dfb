"""From manifests and a recipe to a model folder."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import torch

from stepgist.inputs.manifest import read_manifests
from stepgist.inputs.media_reader import MediaReader
from stepgist.notes.model_folder import ModelFolder, open_folder, save_folder
from stepgist.notes.pointer.tagger import Tagger
from stepgist.research.datasets.examples import Example
from stepgist.research.datasets.loading import load_examples, reference_summary
from stepgist.research.datasets.splits import make_splits, read_splits, save_splits
from stepgist.research.models.loading import torch_tagger
from stepgist.research.models.model import Model
from stepgist.research.training.card import model_card, pointer_card
from stepgist.research.training.claim import check_folder, claimed, mark_finished
from stepgist.research.training.digests import digested
from stepgist.research.training.distributed import DistributedContext
from stepgist.research.training.fitting import choose_recipe, fit_recipe
from stepgist.research.training.job import Job, prepare, records_in, report_left_out
from stepgist.research.training.loop import Trainer
from stepgist.research.training.state import RunState, Validation
from stepgist.research.training.teaching import teach_pointer
from stepgist.runtime.arguments import Paths, as_paths
from stepgist.runtime.devices import choose_device
from stepgist.runtime.storage import fingerprint
from stepgist.settings import DEFAULT_SPEECH_MODEL, Recipe

_log = logging.getLogger("stepgist")


def train(
    manifests: Paths,
    output: str | Path,
    *,
    preset: str | None = None,
    start_from: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    speech_model: str = DEFAULT_SPEECH_MODEL,
    device: str = "auto",
) -> Path:
    """Train a model into the folder `output`, or resume the run that is there, and return it.

    Args:
        manifests: One manifest or several.
        output: The model folder.
        preset: The name of the recipe.
        start_from: A model that supplies the first weights, and the recipe if no preset is named.
        settings: Changes to the recipe, by keys such as `train.epochs`.
        speech_model: The Whisper model for videos without a transcript.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
    """
    paths, device = as_paths(manifests), choose_device(device)
    start = None if start_from is None else open_folder(start_from)
    preset, recipe = choose_recipe(preset, start, settings or {})
    job = Job(paths, read_manifests(paths), preset, recipe, start)
    run_job(job, Path(output), speech_model, device)
    return Path(output)


def run_job(job: Job, folder: Path, speech_model: str, device: str) -> None:
    """Train `job` into `folder`, or resume it there. The other parameters are as in `train`."""
    processes, start = DistributedContext(device), job.start
    processes.leader_does(lambda: check_folder(folder))
    earlier = read_splits(start.path) if start else {}
    splits = make_splits(job.records, job.recipe.train.seed, earlier)
    if start and start.recipe.has_pointer and _has_only_notes(job):
        records = records_in(job, "train", splits)
        recipe = fit_recipe(job.recipe, records, start)
        reader = MediaReader(recipe.frames, speech_model=speech_model, device=processes.device)
        examples = load_examples(records, recipe, reader, with_frames=False)
        reader.release()
        identity = _identity(recipe, examples, start)
        work = partial(_train_pointer_alone, job, start, recipe, examples, folder, processes)
    else:
        model, training, validation = prepare(job, splits, speech_model, processes.device)
        identity = _identity(model.recipe, [*training, *validation], start)
        work = partial(_train_model, job, model, training, validation, folder, processes)
    with ExitStack() as held:
        if processes.leader_does(lambda: held.enter_context(claimed(folder, identity))):
            _log.info("%s: this run is already finished", folder)
            return
        processes.leader_does(lambda: save_splits(folder, splits))
        if work():
            processes.leader_does(lambda: mark_finished(folder, identity))
        else:
            _log.info("The time budget is spent. To go on, rerun with a higher train.minutes")


def _has_only_notes(job: Job) -> bool:
    has_summaries = any(reference_summary(record, job.recipe) for record in job.records)
    return any(record.notes or record.steps for record in job.records) and not has_summaries


def _train_model(
    job: Job,
    model: Model,
    training: Sequence[Example],
    validation: Sequence[Example],
    folder: Path,
    processes: DistributedContext,
) -> bool:
    """The pointer, if there is one, and then the network. False if the time budget ran out."""
    recipe, start, pointer = model.recipe, job.start, None
    if recipe.has_pointer:
        pointer = processes.leader_does(
            partial(teach_pointer, recipe, training, start, folder, processes.device)
        )
        tagger = torch_tagger(recipe.pointer, pointer, processes.device)
        training, validation = _digests(model, tagger, training, validation)
    origin = f"the model `{Path(start.name).name}`" if start else f"the preset `{job.preset}`"

    def publish(weights: Mapping[str, torch.Tensor], chosen: Validation, state: RunState) -> None:
        card = model_card(
            origin=origin,
            recipe=recipe,
            manifests=job.manifests,
            sizes=(len(training), len(validation)),
            chosen=chosen,
            state=state,
        )
        zero_shot = model.codec.zero_shot
        save_folder(folder, job.preset, recipe, weights, model.words, card, zero_shot, pointer)

    return Trainer(model, training, validation, folder, publish, processes).run()


def _train_pointer_alone(
    job: Job,
    start: ModelFolder,
    recipe: Recipe,
    examples: Sequence[Example],
    folder: Path,
    processes: DistributedContext,
) -> bool:
    """The rest of the model stays as `start` has it."""

    def train_and_save() -> bool:
        pointer = teach_pointer(recipe, examples, start, folder, processes.device)
        card = pointer_card(Path(start.name).name, recipe, job.manifests, len(examples))
        weights, words, zero_shot = start.read_weights(), start.read_words(), start.read_zero_shot()
        save_folder(folder, job.preset, recipe, weights, words, card, zero_shot, pointer)
        return True

    return processes.leader_does(train_and_save)


def _digests(
    model: Model, tagger: Tagger, training: Sequence[Example], validation: Sequence[Example]
) -> tuple[list[Example], list[Example]]:
    summarized = [example for example in training if "summary" in example.targets]
    report_left_out(training, summarized, "have no summary, so they teach only notes and subjects.")
    kept = digested(summarized, tagger, model.codec, is_checked=model.recipe.decoding.faithful)
    if not kept:
        _log.warning("warning: no summary keeps to its notes, so all are learned as they are.")
        kept = digested(summarized, tagger, model.codec, is_checked=False)
    report_left_out(
        summarized,
        kept,
        "teach no title or summary, as their notes do not support them. "
        "To learn them as they are, set decoding.faithful=false.",
    )
    return kept, digested(validation, tagger, model.codec, is_checked=False)


def _identity(recipe: Recipe, examples: Sequence[Example], start: ModelFolder | None) -> str:
    settings = recipe.with_changes({"train.minutes": None}).outcome_settings()
    data = [
        fingerprint(e.id, e.source.text, len(e.source.frames or ()), e.targets) for e in examples
    ]
    if recipe.has_pointer:
        data += [
            fingerprint(repr((e.notes, e.ratings)), e.needs, e.turns, *e.steps) for e in examples
        ]
    return fingerprint(settings, data, start and start.info.revision)
