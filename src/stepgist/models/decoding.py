"""Beam search through transformers' `generate`, and the mending of output that ran out of room."""

import re

import torch
from transformers.modeling_outputs import BaseModelOutput

from stepgist.models.backbone import Bart
from stepgist.models.batch import Stream
from stepgist.models.beam_sharing import SharedSourceCache
from stepgist.settings import DecodingSettings, Target


def search(
    backbone: Bart,
    source: Stream,
    prompt: list[int],
    target: Target,
    max_tokens: int,
    settings: DecodingSettings,
) -> list[list[int]]:
    """The best continuation of `prompt` for each source."""
    beam_options = {"length_penalty": settings.length_penalty, "early_stopping": True}
    ngram = settings.steps_no_repeat_ngram if target == "steps" else settings.no_repeat_ngram
    sequences = backbone.stock.generate(
        # `generate` expands this object in place, so each call needs a new one.
        encoder_outputs=BaseModelOutput(last_hidden_state=source.states),
        attention_mask=source.mask.long(),
        decoder_input_ids=torch.tensor([prompt] * len(source.mask), device=source.mask.device),
        cache=SharedSourceCache(backbone.source_keys_and_values(source)),
        max_length=max(max_tokens, len(prompt) + 1),
        num_beams=settings.beams,
        no_repeat_ngram_size=ngram,
        **(beam_options if settings.beams > 1 else {}),
    )
    continuations: list[list[int]] = sequences[:, len(prompt) :].tolist()
    return continuations


def whole_sentences(text: str, most: int) -> str:
    """The first `most` whole sentences. A lone one that is broken off ends at its last clause."""
    if ends := list(re.finditer(r"[.!?][\"')”]*(?=\s+[A-Z]|$)", text)):
        return text[: ends[:most][-1].end()]
    return text and text.rsplit(", ", 1)[0].rstrip(" ,;:") + "."
