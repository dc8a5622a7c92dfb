"""Has transformers' `generate` charge the tolls that the quick engine's search charges."""

from collections.abc import Sequence

import torch
from torch import Tensor

from stepgist.models.decoding import STEERED_TOKENS, Toll


class Steering:
    """A logits processor. `tolls` has one for each source, whose beams are neighbouring rows."""

    def __init__(self, tolls: Sequence[Toll], prompt_length: int) -> None:
        self._tolls, self._start = tolls, prompt_length

    def __call__(self, sequences: Tensor, scores: Tensor) -> Tensor:
        beams, best = len(sequences) // len(self._tolls), scores.topk(STEERED_TOKENS)
        rows = zip(sequences[:, self._start :].tolist(), best.indices.tolist(), strict=True)
        tolls = [
            [self._tolls[row // beams](tuple(written), token) for token in tokens]
            for row, (written, tokens) in enumerate(rows)
        ]
        steered = best.values - best.values.new_tensor(tolls)
        return torch.full_like(scores, -torch.inf).scatter(1, best.indices, steered)
