"""The rules of beam search, and the mending of output that ran out of room."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from stepgist.runtime.beam_search import SearchRules
from stepgist.settings import DecodingSettings, Target
from stepgist.transcripts.lines import ends_sentence, sentences

if TYPE_CHECKING:
    from torch import Tensor

# Takes a prompt and `SearchRules.options`, and gives each source's best sequence with its prompt.
Search = Callable[[list[int], dict[str, Any]], "Tensor"]


def search_rules(target: Target, max_length: int, settings: DecodingSettings) -> SearchRules:
    ngram = settings.steps_no_repeat_ngram if target == "steps" else settings.no_repeat_ngram
    early = settings.early_stopping or settings.beams == 1
    return SearchRules(settings.beams, max_length, ngram, settings.length_penalty, early)


def whole_sentences(text: str, most: int) -> str:
    """The first `most` whole sentences. A lone one that is broken off ends at its last clause."""
    if whole := [line for line in sentences(text) if ends_sentence(line.split()[-1])]:
        return " ".join(whole[:most])
    return text and text.rsplit(", ", 1)[0].rstrip(" ,;:") + "."
