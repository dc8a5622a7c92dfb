"""Turns text and frames into a network's tensors, and its tokens back into text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer

from stepgist.hub import Snapshot
from stepgist.models.batch import IGNORED_LABEL, Sources, Targets
from stepgist.records import Frames
from stepgist.settings import Recipe, Target

STEP_SEPARATOR = ";"


@dataclass(frozen=True)
class Source:
    """What a model reads of one video."""

    text: str
    frames: Frames | None = None


def join_steps(steps: Sequence[str]) -> str:
    """Steps as one target text, each capitalised and without a full stop."""
    steps = [step.replace(STEP_SEPARATOR, ",").strip().rstrip(".") for step in steps]
    return f"{STEP_SEPARATOR} ".join(step[0].upper() + step[1:] for step in steps if step)


def split_steps(text: str) -> list[str]:
    return [step.strip() for step in text.split(STEP_SEPARATOR) if step.strip()]


class Codec:
    def __init__(self, recipe: Recipe, pretrained: Snapshot, config: Any, device: str) -> None:
        # A transcript that spells "</s>" is text, not a control token.
        self._tokenizer: Any = AutoTokenizer.from_pretrained(
            pretrained.folder, trust_remote_code=False, split_special_tokens=True
        )
        self._recipe, self._config, self._device = recipe, config, device
        self.window = recipe.text.source_tokens - 2
        self.end_token: int = config.eos_token_id

    def tokenize(self, text: str) -> list[int]:
        tokens: list[int] = self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
        return tokens

    def detokenize(self, tokens: Sequence[int]) -> str:
        text: str = self._tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return " ".join(text.split())

    def prompt(self, target: Target) -> list[int]:
        """The decoder's first tokens, which name the target if the model writes several."""
        start = [self._config.decoder_start_token_id, self._config.bos_token_id]
        return start + self.tokenize(f"{target.title()}:") if self._prompted else start

    @property
    def _prompted(self) -> bool:
        return len(self._recipe.text.targets) > 1

    def sources(self, sources: Sequence[Source], rng: np.random.Generator | None = None) -> Sources:
        """A batch of each text's first window. `rng` shifts frame positions, for training."""
        first, last = self._config.bos_token_id, self._config.eos_token_id
        tokens = [[first, *self.tokenize(s.text)[: self.window], last] for s in sources]
        clips = [s.frames if self._recipe.has_vision else None for s in sources]
        shape = (len(clips), max(len(clip) if clip else 1 for clip in clips))
        features = np.zeros((*shape, self._recipe.frames.width or 0), np.float32)
        positions, mask = np.zeros(shape, np.int64), np.zeros(shape, bool)
        for row, clip in enumerate(clips):
            if clip:
                features[row, : len(clip)] = clip.features
                positions[row, : len(clip)] = self._frame_positions(clip, rng)
                mask[row, : len(clip)] = True
        return Sources(
            self._pad(tokens, self._config.pad_token_id),
            self._pad([[1] * len(row) for row in tokens], 0).bool(),
            *(torch.from_numpy(array).to(self._device) for array in (features, positions, mask)),
        )

    def _frame_positions(self, frames: Frames, rng: np.random.Generator | None) -> np.ndarray:
        count, settings = len(frames), self._recipe.frames
        slots = np.arange(count, dtype=float)
        if settings.positions == "index":
            return slots
        if frames.times is not None and np.ptp(frames.times) > 0:
            slots = (frames.times - frames.times.min()) / np.ptp(frames.times) * (count - 1)
        # A frame stands for 1/count of the video. Training draws a moment within that share,
        # so records with 3 frames still train all 50 positions.
        within = 0.5 if rng is None else rng.random(count)
        return np.floor((slots + within) / count * settings.count).clip(max=settings.count - 1)

    def targets(self, records: Sequence[Mapping[Target, str]]) -> Targets:
        rows = [self._target_row(record) for record in records]
        padding = (self._config.pad_token_id, 0, -1, IGNORED_LABEL)
        columns = zip(zip(*rows, strict=True), padding, strict=True)
        return Targets(*(self._pad(column, value) for column, value in columns))

    def _target_row(self, record: Mapping[Target, str]) -> tuple[list[int], ...]:
        tokens: list[int] = []
        positions: list[int] = []
        sections: list[int] = []
        labels: list[int] = []
        for section, target in enumerate(self._recipe.text.targets):
            if target not in record:
                continue
            prompt = self.prompt(target)
            words = self.tokenize(" " * self._prompted + record[target])
            whole = [*prompt, *words, self.end_token][: self._recipe.text.target_tokens + 1]
            tokens += whole[:-1]
            positions += range(len(whole) - 1)
            sections += [section] * (len(whole) - 1)
            labels += ([IGNORED_LABEL] * len(prompt) + whole[len(prompt) :])[1 : len(whole)]
        return tokens, positions, sections, labels

    def _pad(self, rows: Sequence[Sequence[int]], value: int) -> torch.Tensor:
        tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=value).to(self._device)
