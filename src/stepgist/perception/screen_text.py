"""Reads title cards, slides and captions off the picture, and leaves out watermarks."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL.Image import Image
from pydantic import TypeAdapter

from stepgist.background import loaded_once
from stepgist.devices import cpu_threads
from stepgist.media.container import Media
from stepgist.media.frames import pictures_at, sample_times
from stepgist.progress import track
from stepgist.storage import Cache, content_hash, fingerprint

# Raise this when the same video would give other text.
_VERSION = 1
_SECONDS_APART, _MOST_MOMENTS, _OPENING_MOMENTS = 1.5, 60, 10
_LONG_SIDE, _SKETCH_SIZE, _SAME_WITHIN = 640, (48, 48), 12
_LEAST_CONFIDENCE = 0.9
# As shares of the picture's short side: below the first lie menus and small print.
_SMALLEST, TITLE_SIZE = 0.045, 0.09
# Text under the size of a title that is there for this share of the time is a watermark.
_WATERMARK_SHARE = 0.5
_HANDLE = re.compile(r"(?<!\w)[@#©]\s?\w")
_ADVERT = re.compile(r"www\.|\w\.(com|org|net|io|tv)\b|\bsubscribe\b|for watching", re.IGNORECASE)
_STAMP = re.compile(
    r"getty|istock|shutterstock|storyblocks|pond5|adobe stock|dreamstime|alamy|envato|bandicam"
    r"|kinemaster|made with",
    re.IGNORECASE,
)


class Line(NamedTuple):
    """Its edges are shares of the picture's short side."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_near(self, other: "Line") -> bool:
        """Whether one lies on the other, or right above it."""
        gap = max(self.top - other.bottom, other.top - self.bottom)
        is_level = self.left < other.right and other.left < self.right
        return is_level and gap < 0.6 * min(self.height, other.height)


class Shown(NamedTuple):
    """Lines that stand together, while they are on screen. `size` is the tallest one's height."""

    start: float
    end: float
    text: str
    size: float


_SHOWN = TypeAdapter(list[Shown])


class ScreenReader:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    @loaded_once
    def _ocr(self) -> Any:
        from rapidocr import RapidOCR

        options = {
            "Global.log_level": "error",
            "Global.use_cls": False,
            "Det.limit_type": "max",
            "EngineConfig.onnxruntime.intra_op_num_threads": cpu_threads(),
        }
        return RapidOCR(params=options)

    def read(self, media: Media) -> list[Shown]:
        return self._cache.get(
            f"transcripts/{fingerprint('screen', _VERSION, content_hash(media.path))}.json",
            lambda: self._read(media),
            lambda path: _SHOWN.validate_json(path.read_bytes()),
            lambda path, value: path.write_bytes(_SHOWN.dump_json(value)),
        )

    def _read(self, media: Media) -> list[Shown]:
        count = math.ceil(media.duration / _SECONDS_APART)
        times = sample_times(media, min(count, _MOST_MOMENTS))
        # A title card is brief, however long the video.
        times = sorted({*sample_times(media, count)[:_OPENING_MOMENTS], *times})
        screens: list[list[Line]] = []
        last = None
        for _, picture in zip(track(times, "Reading"), pictures_at(media, times), strict=True):
            sketch = np.asarray(picture.convert("L").resize(_SKETCH_SIZE), int)
            if last is not None and np.abs(sketch - last).max() <= _SAME_WITHIN:
                screens.append(screens[-1])
            else:
                screens.append(self._lines(picture) if np.ptp(sketch) > _SAME_WITHIN else [])
                last = sketch
        return shown_text(times, screens)

    def _lines(self, picture: Image) -> list[Line]:
        picture.thumbnail((_LONG_SIDE, _LONG_SIDE))
        # An array is taken to be blue, green and red.
        found = self._ocr(np.ascontiguousarray(np.asarray(picture)[..., ::-1]))
        if not getattr(found, "txts", None):
            return []
        boxes = np.hstack([found.boxes.min(axis=1), found.boxes.max(axis=1)]) / min(picture.size)
        return [
            Line(text.strip(), *box)
            for text, box, score in zip(found.txts, boxes.tolist(), found.scores, strict=True)
            if score >= _LEAST_CONFIDENCE
        ]


def shown_text(times: Sequence[float], screens: Sequence[Sequence[Line]]) -> list[Shown]:
    """Each text once, in the order in which they appear."""
    sightings = Counter(text for lines in screens for text in {line.text for line in lines})
    # Text on a picture that never changes is its content.
    lasting = _WATERMARK_SHARE * len(screens) if any(s != screens[0] for s in screens) else math.inf
    # A stock agency's stamp is faint, and reads differently in each frame, but keeps its place.
    stamps = [line for lines in screens for line in lines if _STAMP.search(line.text)]
    shown: dict[str, Shown] = {}
    for time, lines in zip(times, screens, strict=True):
        kept = [
            line
            for line in lines
            if line.height >= (TITLE_SIZE if sightings[line.text] > lasting else _SMALLEST)
            and not any(map(line.is_near, stamps))
        ]
        for block in _blocks(kept):
            text = " ".join(line.text for line in block)
            if not (_HANDLE.match(text) or _ADVERT.search(text)):
                first = shown.get(text, Shown(time, time, text, max(b.height for b in block)))
                shown[text] = first._replace(end=time)
    return list(shown.values())


def _blocks(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """A handle or an item of a list starts a block of its own."""
    blocks: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.top):
        above = next((b for b in reversed(blocks) if line.is_near(b[-1])), None)
        if above is None or _HANDLE.match(line.text) or re.match(r"\d+[.)] |•", line.text):
            blocks.append([line])
        else:
            above.append(line)
    yield from blocks
