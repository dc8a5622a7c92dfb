"""faster-whisper's model and batches, changed where they are slow or lose words."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import BatchedInferencePipeline, WhisperModel
from faster_whisper.vad import VadOptions

from stepgist.devices import cpu_threads, return_free_memory
from stepgist.graphs.running import Graph

# A window holds only sound with a voice, so a longer stretch without words was skipped.
_LONGEST_GAP_SECONDS = 4
_CAREFUL_BEAMS = 5
_LEAD_IN_SECONDS, _WORD_SECONDS = VadOptions.speech_pad_ms / 1000, 0.3


class CpuWhisper(WhisperModel):  # type: ignore[misc]
    """Encodes through the quick engine. Only decoding gains from a batch of windows."""

    def __init__(self, folder: Path, encoder: Path) -> None:
        super().__init__(str(folder), "cpu", compute_type="int8", cpu_threads=cpu_threads())
        self._encoder = Graph(encoder)

    def encode(self, features: np.ndarray) -> Any:
        windows = features.reshape(-1, 1, *features.shape[-2:])
        states = [self._encoder({"window": window})[0] for window in windows]
        return StorageView.from_array(np.concatenate(states))

    def find_alignment(
        self, tokenizer: Any, tokens: list[list[int]], encoded: Any, lengths: list[int]
    ) -> list[Any]:
        """A window at a time, as each holds a score for every word of the vocabulary and token."""
        align = super().find_alignment
        states = map(StorageView.from_array, np.array(encoded)[:, None])
        return [
            align(tokenizer, [own], state, [length])[0]
            for own, state, length in zip(tokens, states, lengths, strict=True)
        ]


class Batches(BatchedInferencePipeline):  # type: ignore[misc]
    """Greedy search can end a window after one sentence. Such a window gets beam search."""

    last_speech_timestamp: float

    def forward(self, features: np.ndarray, tokenizer: Any, windows: Any, options: Any) -> Any:
        heard = super().forward(features, tokenizer, windows, options)
        last = self.last_speech_timestamp
        for row, window in enumerate(windows):
            if _longest_gap(heard[row], window) > _LONGEST_GAP_SECONDS:
                self.last_speech_timestamp = window["offset"]
                careful = replace(options, beam_size=_CAREFUL_BEAMS)
                [heard[row]] = super().forward(features[[row]], tokenizer, [window], careful)
            _skip_lead_in(heard[row], window)
        self.last_speech_timestamp = last
        return_free_memory()
        return heard


def _skip_lead_in(segments: list[dict[str, Any]], window: dict[str, float]) -> None:
    """A window opens a little before the voice, and Whisper counts that to the first word."""
    if first := next((word for segment in segments for word in segment["words"]), None):
        voice = min(window["offset"] + _LEAD_IN_SECONDS, first["end"] - _WORD_SECONDS)
        first["start"] = max(first["start"], voice)


def _longest_gap(segments: list[dict[str, Any]], window: dict[str, float]) -> float:
    starts = [word["start"] for segment in segments for word in segment["words"]]
    edges = [window["offset"], *starts, window["offset"] + window["duration"]]
    return max(later - earlier for earlier, later in pairwise(edges))
