"""The training loop: accumulation, validation, early stopping, a time budget and resuming."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from accelerate import Accelerator
from torch import Tensor

from stepgist.datasets.batching import Batch, plan_epoch
from stepgist.datasets.examples import Example
from stepgist.errors import UsageError
from stepgist.evaluation.scoring import score_summaries
from stepgist.models.model import Model
from stepgist.progress import meter
from stepgist.training.optimization import make_optimizer, rate_factor
from stepgist.training.state import (
    CHECKPOINT,
    RunState,
    Validation,
    restore_checkpoint,
    save_checkpoint,
)

_log = logging.getLogger("stepgist")

Publish = Callable[[Mapping[str, Tensor], Validation, RunState], None]


class Trainer:
    """Trains `model`, and calls `publish` with the best weights so far."""

    def __init__(
        self,
        model: Model,
        training: Sequence[Example],
        validation: Sequence[Example],
        folder: Path,
        publish: Publish,
    ) -> None:
        self._model, self._training, self._validation = model, training, validation
        self._folder, self._publish = folder, publish
        self._settings = model.recipe.train
        # The model is on its device already.
        self._accelerator = Accelerator(device_placement=False)
        if self._accelerator.num_processes > 1:
            raise UsageError("Training runs in one process. Start it without a launcher.")
        self._network, self._optimizer = self._accelerator.prepare(
            model.network, make_optimizer(model.network, self._settings)
        )
        self._epoch_steps = len(plan_epoch(training, model.recipe, model.codec, epoch=0))
        self._state = RunState()
        self._best_weights: dict[str, Tensor] = {}
        self._clock = self._saved_at = time.monotonic()

    def run(self) -> bool:
        """Train until the end, which returns True, or until the time budget is spent."""
        if (self._folder / CHECKPOINT).exists():
            self._restore()
        self._clock = time.monotonic()
        with meter("Training", self._share_done()) as report:
            while not self._is_finished() and not self._is_out_of_time():
                self._run_epoch(report)
        best, weights = self._state.best, self._best_weights
        if self._state.step % self._epoch_steps:
            self._save()
            # Kept out of the history, so that a resumed run chooses as an unbroken one does.
            if (last := self._validate()).beats(best):
                best, weights = last, self._model.network.trained_weights()
        assert best is not None
        self._publish(weights, best, self._state)
        return self._is_finished()

    def _run_epoch(self, report: Callable[[float, str], None]) -> None:
        state, model = self._state, self._model
        epoch, done = divmod(state.step, self._epoch_steps)
        if not done:
            state.epoch_loss = state.epoch_labels = 0
        recent = None
        for batches in plan_epoch(self._training, model.recipe, model.codec, epoch)[done:]:
            if self._is_out_of_time():
                return
            if time.monotonic() - self._saved_at >= 60 * self._settings.checkpoint_minutes:
                self._save()
            loss = self._step(batches, epoch)
            recent = loss if recent is None else 0.95 * recent + 0.05 * loss
            report(self._share_done(), f"epoch {epoch + 1}, step {state.step}, loss {recent:.2f}")
        check = self._validate()
        improved = check.beats(state.best)
        state.history.append(check)
        if improved:
            weights = model.network.trained_weights()
            self._best_weights = {name: w.to("cpu", copy=True) for name, w in weights.items()}
            self._publish(self._best_weights, check, state)
        self._save()

    def _step(self, batches: Sequence[Batch], epoch: int) -> float:
        state, codec = self._state, self._model.codec
        factor = rate_factor(self._settings, state.step, epoch, self._share_done())
        for group in self._optimizer.param_groups:
            group["lr"] = factor * group["peak_lr"]
        rng = np.random.default_rng([self._settings.seed, epoch, state.step + 1])
        targets = [codec.targets([example.targets for example in batch]) for batch in batches]
        # One mean over all batches' tokens makes accumulation equal to one large batch.
        labels, total = sum(target.label_count() for target in targets), 0.0
        self._network.train()
        for batch, target in zip(batches, targets, strict=True):
            loss = self._network(codec.sources([example.source for example in batch], rng), target)
            self._accelerator.backward(loss / labels)
            total += loss.item()
        if not math.isfinite(total):
            raise UsageError(
                f"The loss is not finite at step {state.step + 1}. Lower train.lr and train.new_lr."
            )
        self._accelerator.clip_grad_norm_(self._network.parameters(), self._settings.clip_norm)
        self._optimizer.step()
        self._optimizer.zero_grad()
        state.step += 1
        state.examples += sum(map(len, batches))
        state.epoch_loss += total
        state.epoch_labels += labels
        now = time.monotonic()
        state.seconds, self._clock = state.seconds + now - self._clock, now
        return total / labels

    def _validate(self) -> Validation:
        state = self._state
        check = Validation(
            step=state.step,
            epochs=state.step / self._epoch_steps,
            train_loss=state.epoch_loss / state.epoch_labels,
            scores=score_summaries(self._model, self._validation).scores,
        )
        _log.info(
            "Epoch %.3g: training loss %.3f, validation ROUGE-1 %.1f, ROUGE-2 %.1f",
            *(check.epochs, check.train_loss, check.scores["rouge1"], check.scores["rouge2"]),
        )
        return check

    def _share_done(self) -> float:
        """By steps or by time, whichever is further: a linear schedule ends with the budget."""
        by_steps = self._state.step / (self._epoch_steps * self._settings.epochs)
        return min(
            max(by_steps, self._state.seconds / 60 / (self._settings.minutes or math.inf)), 1
        )

    def _is_out_of_time(self) -> bool:
        return self._state.seconds >= 60 * (self._settings.minutes or math.inf)

    def _is_finished(self) -> bool:
        state, settings = self._state, self._settings
        return len(state.history) >= settings.epochs or state.epochs_since_best >= settings.patience

    def _save(self) -> None:
        save_checkpoint(
            self._folder,
            self._state,
            weights=self._model.network.trained_weights(),
            best_weights=self._best_weights,
            optimizer=self._optimizer.state_dict(),
        )
        self._saved_at = time.monotonic()

    def _restore(self) -> None:
        self._state, saved = restore_checkpoint(self._folder)
        self._model.network.load_trained_weights(saved["weights"])
        self._optimizer.load_state_dict(saved["optimizer"])
        self._best_weights = saved["best_weights"]
        _log.info("Resuming from step %d", self._state.step)
