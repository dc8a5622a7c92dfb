"""Lets a record's beams share one copy of its source's keys and values.

transformers computes and stores them once per beam, and copies them at every step. For a long
transcript that is most of decoding's memory and much of its time.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    AttentionInterface,
    AttentionMaskInterface,
    DynamicCache,
    EncoderDecoderCache,
)
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

# The `attn_implementation` that a model needs in order to use `SharedSourceCache`.
ATTENTION = "stepgist_sdpa"


class SharedSourceCache(EncoderDecoderCache):
    """A decoding cache whose cross-attention half is filled, with one row a record."""

    def __init__(self, source: DynamicCache) -> None:
        """`source` is only read, so several searches can share it."""
        super().__init__(DynamicCache(), source)

    def reorder_cache(self, beam_idx: torch.LongTensor) -> None:
        self.self_attention_cache.reorder_cache(beam_idx)


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    **options: Any,
) -> tuple[Tensor, None]:
    rows, heads, length, width = query.shape
    beams = rows // len(key)
    if beams == 1:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    # A record's beams become further queries against its one source.
    query = torch.unflatten(query, 0, (-1, beams)).transpose(1, 2).flatten(2, 3)
    mask = None if mask is None else mask[::beams, :, :1]
    # T5 passes a bias for the source too, but it is zero.
    options.pop("position_bias", None)
    output, _ = sdpa_attention_forward(module, query, key, value, mask, **options)
    return output.reshape(rows, length, heads, width), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)
