"""faster-whisper's model and batches, changed where they are slow or lose words."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import BatchedInferencePipeline, WhisperModel

# A window holds only sound with a voice, so a longer stretch without words was skipped.
_LONGEST_GAP_SECONDS = 4
_CAREFUL_BEAMS = 5


class Whisper(WhisperModel):  # type: ignore[misc]
    def encode(self, features: np.ndarray) -> Any:
        """On a CPU a batch of windows is slower than one at a time, and takes far more memory."""
        encode = super().encode
        if self.model.device != "cpu" or features.ndim == 2:
            return encode(features)
        return StorageView.from_array(np.concatenate([np.array(encode(w)) for w in features]))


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
        self.last_speech_timestamp = last
        return heard


def _longest_gap(segments: list[dict[str, Any]], window: dict[str, float]) -> float:
    starts = [word["start"] for segment in segments for word in segment["words"]]
    edges = [window["offset"], *starts, window["offset"] + window["duration"]]
    return max(later - earlier for earlier, later in pairwise(edges))
