"""Frame features of videos and picture files, cached by content and settings."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL.Image import Image

from stepgist.media.container import Media
from stepgist.media.frames import pictures_at, read_picture, sample_times
from stepgist.perception.frame_encoder import FrameEncoder
from stepgist.records import Frames
from stepgist.storage import Cache, content_hash, fingerprint

# Raise this when the same input and settings would give other features.
_VERSION = 1


def video_features(media: Media, count: int, encoder: FrameEncoder, cache: Cache) -> Frames | None:
    times = sample_times(media, count)
    if not times:
        return None
    content = [content_hash(media.path), count]
    features = _cached("video", content, lambda: pictures_at(media, times), encoder, cache)
    return Frames(features, np.array(times))


def picture_features(paths: Sequence[Path], encoder: FrameEncoder, cache: Cache) -> np.ndarray:
    content = [content_hash(path) for path in paths]
    return _cached("images", content, lambda: map(read_picture, paths), encoder, cache)


def _cached(
    kind: str,
    content: object,
    pictures: Callable[[], Iterable[Image]],
    encoder: FrameEncoder,
    cache: Cache,
) -> np.ndarray:
    # The revision covers the preprocessing too, which is one of the model's files.
    key = fingerprint(kind, _VERSION, encoder.snapshot.revision, content)
    return cache.get(f"features/{key}.npy", lambda: encoder.encode(pictures()), np.load, np.save)
