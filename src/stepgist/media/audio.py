"""Sound as speech recognition takes it."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import av
import numpy as np

from stepgist.errors import InputError
from stepgist.media.container import Media, decoded, open_media

SAMPLE_RATE = 16_000
_GAP_SAMPLES = SAMPLE_RATE // 4
_CUT_SEARCH_SECONDS = 20


def stream_audio(media: Media) -> Iterator[np.ndarray]:
    """Small blocks of mono float32 samples at 16 kHz, from the start of playback."""
    assert media.audio is not None
    length = 0
    with open_media(media.path) as container:
        for time, block in _mono_blocks(decoded(container, container.streams[media.audio])):
            # Silence stands for a late start or a gap, so that later times stay right.
            gap = 0 if time is None else round((time - media.clock_start) * SAMPLE_RATE) - length
            for start in range(0, gap if gap > _GAP_SAMPLES else 0, SAMPLE_RATE):
                yield (silence := np.zeros(min(SAMPLE_RATE, gap - start), np.float32))
                length += len(silence)
            yield block
            length += len(block)
    if not length:
        raise InputError(f"{media.path}: its sound cannot be decoded. Export it again.")


def audio_stretches(media: Media, seconds: int) -> Iterator[tuple[float, np.ndarray]]:
    """The sound as (start, samples) of about `seconds` each, cut where it is quietest."""
    blocks: list[np.ndarray] = []
    start = length = 0
    for block in stream_audio(media):
        blocks.append(block)
        length += len(block)
        if length >= (seconds + _CUT_SEARCH_SECONDS) * SAMPLE_RATE:
            samples = np.concatenate(blocks)
            last = samples[-_CUT_SEARCH_SECONDS * SAMPLE_RATE :].reshape(-1, _GAP_SAMPLES)
            quietest = int(np.square(last).sum(axis=1).argmin())
            cut = length - last.size + quietest * _GAP_SAMPLES + _GAP_SAMPLES // 2
            yield start / SAMPLE_RATE, samples[:cut]
            blocks, start, length = [samples[cut:].copy()], start + cut, length - cut
    yield start / SAMPLE_RATE, np.concatenate(blocks)


def _mono_blocks(frames: Iterator[Any]) -> Iterator[tuple[float | None, np.ndarray]]:
    # A resampler takes one input format, and broadcasts change theirs part-way.
    for _, run in groupby(frames, lambda f: (f.format.name, f.layout.name, f.sample_rate)):
        resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
        for frame in run:
            yield from ((out.time, _mix(out.to_ndarray())) for out in resampler.resample(frame))
        yield from ((out.time, _mix(out.to_ndarray())) for out in resampler.resample(None))


def _mix(stereo: np.ndarray) -> np.ndarray:
    """The mean of two channels, or their difference where a miswired cable makes them cancel."""
    left, right = stereo
    mean, difference = (left + right) / 2, (left - right) / 2
    mono: np.ndarray = difference if difference @ difference > 10 * (mean @ mean) else mean
    return mono
