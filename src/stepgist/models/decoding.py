"""The options of transformers' beam search, and the mending of output that ran out of room."""

import re
from collections.abc import Callable
from typing import Any

from torch import Tensor

from stepgist.settings import DecodingSettings, Target

# Takes a prompt and `search_options`, and gives each source's best sequence, prompt included.
Search = Callable[[list[int], dict[str, Any]], Tensor]


def search_options(target: Target, max_length: int, settings: DecodingSettings) -> dict[str, Any]:
    ngram = settings.steps_no_repeat_ngram if target == "steps" else settings.no_repeat_ngram
    options: dict[str, Any] = {"num_beams": settings.beams, "no_repeat_ngram_size": ngram}
    if settings.beams > 1:
        options |= {
            "length_penalty": settings.length_penalty,
            "early_stopping": settings.early_stopping,
        }
    return options | {"max_length": max_length}


def whole_sentences(text: str, most: int) -> str:
    """The first `most` whole sentences. A lone one that is broken off ends at its last clause."""
    if ends := list(re.finditer(r"[.!?][\"')”]*(?=\s+[A-Z]|$)", text)):
        return text[: ends[:most][-1].end()]
    return text and text.rsplit(", ", 1)[0].rstrip(" ,;:") + "."
