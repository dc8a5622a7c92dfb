"""The rules of beam search, and the mending of output that ran out of room."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from stepgist.settings import DecodingSettings, Target

if TYPE_CHECKING:
    from torch import Tensor

# Takes a prompt and `SearchRules.options`, and gives each source's best sequence with its prompt.
Search = Callable[[list[int], dict[str, Any]], "Tensor"]
# What a token costs after those written since the prompt, in log-probability. Never negative.
Toll = Callable[[tuple[int, ...], int], float]
# A search with tolls chooses among this many of a beam's likeliest tokens.
STEERED_TOKENS = 16


class SearchRules(NamedTuple):
    beams: int
    max_length: int
    no_repeat_ngram: int
    length_penalty: float
    early_stopping: bool
    grounding: float = 0

    @classmethod
    def of(cls, target: Target, max_length: int, settings: DecodingSettings) -> "SearchRules":
        ngram = settings.steps_no_repeat_ngram if target == "steps" else settings.no_repeat_ngram
        early = settings.early_stopping or settings.beams == 1
        grounding = settings.steps_grounding if target == "steps" else 0
        return cls(settings.beams, max_length, ngram, settings.length_penalty, early, grounding)

    def options(self) -> dict[str, Any]:
        """As transformers' `generate` takes them."""
        options: dict[str, Any] = {
            "num_beams": self.beams,
            "max_length": self.max_length,
            "no_repeat_ngram_size": self.no_repeat_ngram,
        }
        if self.beams > 1:
            options |= {
                "length_penalty": self.length_penalty,
                "early_stopping": self.early_stopping,
            }
        return options


def whole_sentences(text: str, most: int) -> str:
    """The first `most` whole sentences. A lone one that is broken off ends at its last clause."""
    if ends := list(re.finditer(r"[.!?][\"')”]*(?=\s+[A-Z]|$)", text)):
        return text[: ends[:most][-1].end()]
    return text and text.rsplit(", ", 1)[0].rstrip(" ,;:") + "."
