"""Finds the voice in a sound track, and packs it into Whisper's windows."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from faster_whisper.vad import VadOptions, collect_chunks, get_speech_timestamps

from stepgist.media.audio import SAMPLE_RATE, audio_stretches
from stepgist.media.container import Media

# Whisper's input has this fixed length.
WINDOW_SECONDS = 30
# So much sound is kept before the voice. Over music the detector can be half a second late, which
# is enough to cut the "Do not" from a warning.
LEAD_SECONDS = 0.8
# And so much after it, as in faster-whisper.
_PAD_SECONDS = 0.4
# Only this much sound is in memory at a time.
_STRETCH_SECONDS = 450
# Silero's own default. The voice detector fires for a moment where music starts.
_SHORTEST_VOICE_MS = 250
# faster-whisper's default. A window may end at such a pause.
_SHORTEST_PAUSE_MS = 160


class Stretch(NamedTuple):
    """`windows` join the `spans` of samples that hold a voice, counted from the second `start`."""

    start: float
    spans: list[dict[str, int]]
    windows: list[np.ndarray]

    @property
    def clips(self) -> list[dict[str, float]]:
        """Each window's seconds once they are joined. Half a sample guards against rounding."""
        edges = accumulate(map(len, self.windows), initial=0.5)
        return [{"start": a / SAMPLE_RATE, "end": b / SAMPLE_RATE} for a, b in pairwise(edges)]


def has_voice(media: Media) -> bool:
    return any(
        get_speech_timestamps(samples, min_speech_duration_ms=_SHORTEST_VOICE_MS)
        for _, samples in audio_stretches(media, WINDOW_SECONDS)
    )


def voice_stretches(media: Media) -> Iterator[Stretch]:
    for start, samples in audio_stretches(media, _STRETCH_SECONDS):
        if spans := _voice_spans(samples):
            windows, _ = collect_chunks(samples, spans, max_duration=WINDOW_SECONDS)
            yield Stretch(start, spans, [window for window in windows if len(window)])


def _voice_spans(samples: np.ndarray) -> list[dict[str, int]]:
    earlier = LEAD_SECONDS - _PAD_SECONDS
    options = VadOptions(
        max_speech_duration_s=WINDOW_SECONDS - earlier,
        min_silence_duration_ms=_SHORTEST_PAUSE_MS,
        speech_pad_ms=round(1000 * _PAD_SECONDS),
    )
    spans: list[dict[str, int]] = get_speech_timestamps(samples, options)
    last_end = 0
    for span in spans:
        span["start"] = max(span["start"] - round(earlier * SAMPLE_RATE), last_end)
        last_end = span["end"]
    return spans
