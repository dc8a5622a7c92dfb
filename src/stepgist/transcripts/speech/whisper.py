"""faster-whisper's batches, changed where they lose words."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from faster_whisper import BatchedInferencePipeline

from stepgist.runtime.devices import return_free_memory
from stepgist.transcripts.speech.voice import LEAD_SECONDS

# A window holds only sound with a voice, so a longer stretch without words was skipped.
_LONGEST_GAP_SECONDS = 4
_LONGEST_WORD_SECONDS = 1
_CAREFUL_BEAMS = 5
# Whisper's own sign of a loop: text that gzip shrinks by this much.
_LOOPING_RATIO = 2.4
_WORD_SECONDS = 0.3

# faster-whisper's `offset` and `duration` of a window, and the segments that it finds in one.
Window = dict[str, float]
Heard = list[dict[str, Any]]
Word = dict[str, Any]


class Batches(BatchedInferencePipeline):  # type: ignore[misc]
    """Greedy search can end a window early, or loop. Such a window gets beam search."""

    last_speech_timestamp: float

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        # The language of each segment that is not in the main one, by the segment's `seek`.
        self.languages: dict[int, str] = {}

    def forward(self, features: np.ndarray, tokenizer: Any, windows: Any, options: Any) -> Any:
        heard = self.first_pass(features, tokenizer, windows, options)
        last = self.last_speech_timestamp
        for row, window in enumerate(windows):
            heard[row] = self.second_pass(features[row], tokenizer, window, options, heard[row])
            _skip_lead_in(heard[row], window)
        self.last_speech_timestamp = last
        return_free_memory()
        return heard

    def first_pass(
        self, features: np.ndarray, tokenizer: Any, windows: list[Window], options: Any
    ) -> list[Heard]:
        heard: list[Heard] = super().forward(features, tokenizer, windows, options)
        return heard

    def second_pass(
        self, features: np.ndarray, tokenizer: Any, window: Window, options: Any, heard: Heard
    ) -> Heard:
        """What one window holds, given what was `heard` at first."""
        loops = any(segment["compression_ratio"] > _LOOPING_RATIO for segment in heard)
        if not (loops or wordless_spans(words_of(heard), window)):
            return heard
        return self.decode(features, tokenizer, window, replace(options, beam_size=_CAREFUL_BEAMS))

    def decode(self, features: np.ndarray, tokenizer: Any, window: Window, options: Any) -> Heard:
        self.last_speech_timestamp = window["offset"]
        heard: Heard = super().forward(features[None], tokenizer, [window], options)[0]
        return heard


def _skip_lead_in(heard: Heard, window: Window) -> None:
    """A window opens a little before the voice, and Whisper counts that to the first word."""
    if first := next(iter(words_of(heard)), None):
        voice = min(window["offset"] + LEAD_SECONDS, first["end"] - _WORD_SECONDS)
        first["start"] = max(first["start"], voice)


def words_of(heard: Heard) -> list[Word]:
    return [word for segment in heard for word in segment["words"]]


def wordless_spans(words: list[Word], window: Window) -> list[tuple[float, float]]:
    """The start and the end of each long stretch of `window` in which none of `words` starts."""
    first, last = window["offset"], window["offset"] + window["duration"]
    edges = [{"start": first, "end": first}, *words, {"start": last}]
    return [
        # Whisper may stretch a word over what it skipped.
        (min(earlier["end"], earlier["start"] + _LONGEST_WORD_SECONDS), later["start"])
        for earlier, later in pairwise(edges)
        if later["start"] - earlier["start"] > _LONGEST_GAP_SECONDS
    ]
