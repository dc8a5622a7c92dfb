"""Frame features of videos and picture files, cached by content and settings."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from stepgist.media.container import Media
from stepgist.media.frames import read_picture
from stepgist.results import Deferred, Frames
from stepgist.runtime.devices import return_free_memory
from stepgist.runtime.progress import track
from stepgist.runtime.storage import Cache, content_hash, fingerprint, prepared
from stepgist.runtime.threads import prefetch
from stepgist.settings import FrameSettings
from stepgist.vision.encoder import FrameEncoder
from stepgist.vision.zero_shot import encode_names, main_subject, vocabulary

# Raise this when the same input and settings would give other features.
_VERSION = 1
_PICTURES_AHEAD = 32
# Under `frames.seconds_apart`, a short video still gives this many.
_FEWEST_FRAMES = 12


class Features:
    """For a model that fine-tunes its encoder, the rows are the encoder's input instead."""

    def __init__(self, encoder: FrameEncoder, settings: FrameSettings, cache: Cache) -> None:
        self.encoder, self._settings, self._cache = encoder, settings, cache

    def of_video(self, media: Media, at_least: int = 0) -> Frames | None:
        """`at_least` asks for more rows than the model reads at once, spread over the video."""
        settings = self._settings
        if settings.seconds_apart:
            count = max(int(media.duration / settings.seconds_apart), _FEWEST_FRAMES)
            settings = settings.model_copy(update={"count": min(count, settings.count)})
        if at_least > settings.count:
            settings = settings.model_copy(update={"count": at_least, "sampling": "even"})
        times = self.encoder.sample(media, settings)
        if not times:
            return None
        content = [content_hash(media.path), times]

        def inputs() -> Iterator[np.ndarray]:
            pictures = prefetch(self.encoder.inputs_at(media, times), _PICTURES_AHEAD)
            return (picture for _, picture in zip(track(times, "Looking"), pictures, strict=True))

        rows = self._cached("video", content, inputs)
        return_free_memory()
        return Frames(rows, np.array(times).clip(min=0))

    def of_pictures(self, paths: Sequence[Path]) -> np.ndarray | Deferred:
        content = [content_hash(path) for path in paths]
        return self._cached(
            "images", content, lambda: self.encoder.inputs(map(read_picture, paths))
        )

    def subject(self, frames: Frames) -> str | None:
        if self._settings.fine_tune or not (calibration := self.encoder.calibration()):
            return None
        return main_subject(frames.features, self._vectors(list(vocabulary())), calibration)

    def encode_labels(self, names: Sequence[str]) -> tuple[np.ndarray, float] | None:
        """The weights and the bias that turn features into each name's log-odds."""
        if self._settings.fine_tune or not (calibration := self.encoder.calibration()):
            return None
        return self._vectors(names) * calibration.scale, calibration.bias

    def _vectors(self, names: Sequence[str]) -> np.ndarray:
        # Kept like a model, even when the cache of results is off.
        folder = prepared(
            f"graphs/{fingerprint('sights', self.encoder.revision, names)}",
            "the zero-shot labels",
            lambda path: np.save(
                path / "words.npy", encode_names(names, self.encoder.encode_texts)
            ),
        )
        vectors: np.ndarray = np.load(folder / "words.npy")
        return vectors

    def _cached(
        self, kind: str, content: object, inputs: Callable[[], Iterator[np.ndarray]]
    ) -> np.ndarray | Deferred:
        raw = self._settings.fine_tune

        def compute() -> np.ndarray | Deferred:
            return np.stack(list(inputs())) if raw else self.encoder.encode(inputs())

        variant = ["stretched"] if self.encoder.stretches else []
        key = fingerprint(kind, _VERSION, self.encoder.revision, content, *variant)
        name = f"{'pixels' if raw else 'features'}/{key}.npy"
        return self._cache.get(name, compute, _deferred, lambda p, v: np.save(p, np.asarray(v)))


def _deferred(path: Path) -> Deferred:
    return Deferred(len(np.load(path, mmap_mode="r")), partial(np.load, path))
