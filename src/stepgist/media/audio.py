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


def read_audio(media: Media) -> np.ndarray:
    """Mono float32 samples at 16 kHz, of which the first is the start of playback."""
    assert media.audio is not None
    blocks, length = [], 0
    with open_media(media.path) as container:
        for time, block in _mono_blocks(decoded(container, container.streams[media.audio])):
            # Silence stands for a late start or a gap, so that later times stay right.
            gap = 0 if time is None else round((time - media.clock_start) * SAMPLE_RATE) - length
            if gap > _GAP_SAMPLES:
                blocks.append(np.zeros(gap, np.float32))
                length += gap
            blocks.append(block)
            length += len(block)
    if not blocks:
        raise InputError(f"{media.path}: its sound cannot be decoded. Export it again.")
    return np.concatenate(blocks)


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
