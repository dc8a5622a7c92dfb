"""Trains the pointer: the first stage of a recipe that has one."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from stepgist.notes.pointer.loading import backbone_of
from stepgist.notes.pointer.tagger import KINDS, TAG_SIZES, UNKNOWN_MARK, Tags, WindowCutter
from stepgist.notes.seq2seq.codec import padded
from stepgist.research.datasets.batching import shuffled_batches
from stepgist.research.datasets.examples import Example
from stepgist.research.datasets.tagging import UNLABELLED, word_labels
from stepgist.research.models.line_pointer import PointerNetwork
from stepgist.research.training.state import (
    POINTER_CHECKPOINT,
    RunState,
    read_checkpoint,
    save_checkpoint,
)
from stepgist.runtime.progress import meter
from stepgist.settings import Recipe

_log = logging.getLogger("stepgist")

# A window's inputs and labels, each of one dimension.
Row = dict[str, np.ndarray]

_LABELS = tuple(f"{name}_labels" for name in Tags._fields)
# By the fields of `Tags`. Few words are a need or a turn, so those losses are small.
_LOSS_WEIGHTS = (1, 1, 1, 2, 2, 4, 1)
# A lost warning costs more than a lost step, and warnings are rare.
_WARNING_WEIGHT = 2
# So many punctuated windows are shown as raw captions.
_RAW_SHARE = 0.15
_WARMUP_SHARE = 0.05


def train_pointer(
    recipe: Recipe,
    examples: Sequence[Example],
    start: Mapping[str, Tensor] | None,
    folder: Path,
    device: str,
) -> dict[str, Tensor]:
    """The trained weights, after `pointer.epochs` on the examples that have notes."""
    settings, seed = recipe.pointer, recipe.train.seed
    backbone = backbone_of(settings)
    torch.manual_seed(seed)
    network = PointerNetwork(settings, backbone).to(device).train()
    if start is not None:
        network.load_trained_weights(start)
    rows = _rows(examples, WindowCutter(backbone.folder))
    rng = np.random.default_rng(seed)
    batches = [
        [_as_raw(row) if rng.random() < _RAW_SHARE else row for row in batch]
        for _ in range(settings.epochs)
        for batch in _epoch(rows, settings.batch_size, rng)
    ]
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, settings.lr, fused=True)
    state = RunState()
    if found := read_checkpoint(folder / POINTER_CHECKPOINT):
        state, saved = found
        network.load_trained_weights(saved["weights"])
        optimizer.load_state_dict(saved["optimizer"])
        _log.info("Resuming the pointer from step %d", state.step)

    def save() -> float:
        tensors = {"weights": network.trained_weights(), "optimizer": optimizer.state_dict()}
        save_checkpoint(folder / POINTER_CHECKPOINT, state, **tensors)
        return time.monotonic()

    saved_at, recent = time.monotonic(), None
    with meter("Training the pointer", state.step / max(len(batches), 1)) as report:
        for batch in batches[state.step :]:
            done = (state.step + 0.5) / len(batches)
            optimizer.param_groups[0]["lr"] = settings.lr * min(done / _WARMUP_SHARE, 1 - done)
            loss = _loss(network, batch, device)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(trained, recipe.train.clip_norm)
            optimizer.step()
            optimizer.zero_grad()
            state.step += 1
            recent = loss.item() if recent is None else 0.98 * recent + 0.02 * loss.item()
            report(state.step / len(batches), f"step {state.step}, loss {recent:.2f}")
            if time.monotonic() - saved_at >= 60 * recipe.train.checkpoint_minutes:
                saved_at = save()
    save()
    return {name: weight.cpu() for name, weight in network.trained_weights().items()}


def _rows(examples: Sequence[Example], cutter: WindowCutter) -> list[Row]:
    rows = []
    for example in examples:
        if example.notes is None:
            continue
        words = example.source.text.split()
        labels = dict(zip(_LABELS, word_labels(example), strict=True))
        for arrays, read, _ in cutter.windows(words, with_margins=False):
            inputs = {name: array[0] for name, array in arrays.items()}
            rows.append(inputs | {name: row[read] for name, row in labels.items()})
    return rows


def _epoch(rows: Sequence[Row], size: int, rng: np.random.Generator) -> list[list[Row]]:
    batches = shuffled_batches(rows, size, lambda row: len(row["tokens"]), rng)
    return [batches[place] for place in rng.permutation(len(batches))]


def _as_raw(row: Row) -> Row:
    return row | {"marks": np.full_like(row["marks"], UNKNOWN_MARK)}


def _loss(network: PointerNetwork, batch: Sequence[Row], device: str) -> Tensor:
    def stacked(name: str) -> Tensor:
        rows = [row[name].tolist() for row in batch]
        return torch.from_numpy(padded(rows, UNLABELLED if name in _LABELS else 0)).to(device)

    inputs = {name: stacked(name) for name in batch[0] if name not in _LABELS}
    token_mask = padded([[1] * len(row["tokens"]) for row in batch], 0)
    logits = network(**inputs, token_mask=torch.from_numpy(token_mask).to(device))
    kind_weights = logits.new_tensor([_WARNING_WEIGHT if k == "warning" else 1 for k in KINDS])
    total: Tensor = logits.new_zeros(())
    for name, part, weight in zip(_LABELS, logits.split(TAG_SIZES, 2), _LOSS_WEIGHTS, strict=True):
        labels = stacked(name)
        classes = kind_weights if name == "kinds_labels" else None
        summed = cross_entropy(part.mT, labels, classes, ignore_index=UNLABELLED, reduction="sum")
        total = total + weight * summed / (labels != UNLABELLED).sum().clamp(min=1)
    return total
