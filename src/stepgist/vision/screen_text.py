"""Reads title cards, slides and captions off the picture, and leaves out watermarks."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from stepgist.media.container import Media
from stepgist.media.frames import near_keyframes, pictures_at, sample_times
from stepgist.results import Segment
from stepgist.runtime.progress import track
from stepgist.runtime.storage import Cache, content_hash, fingerprint
from stepgist.vision.screen.ocr import Line, Ocr

# Raise this when the same video would give other text.
_VERSION = 3
# Without speech the screen is read this often, up to a limit that the opening is exempt from.
_SECONDS_APART = 1.5
_MOST_MOMENTS = 60
_OPENING_MOMENTS = 10
# Beside speech the screen is only skimmed: where a title card would be, then about once a minute.
_TITLE_CARD_SECONDS = (1.5, 4.5)
_FEWEST_SKIMMED_MOMENTS = 6
_MOST_SKIMMED_MOMENTS = 30
_MOST_SKIMMED_WORDS = 12
# A picture is not read if its thumbnail of this size is within these grey levels of the last.
_SKETCH_SIZE = (48, 48)
_SAME_WITHIN = 12
# As shares of the picture's short side: below the first lie menus and small print.
_SMALLEST = 0.045
TITLE_SIZE = 0.09
# Text under the size of a title that is there for this share of the time is a watermark.
_WATERMARK_SHARE = 0.5
_HANDLE = re.compile(r"(?<!\w)[@#©]\s?\w")
# ASP.NET and Socket.io are names, so those endings count only with a path.
_ADVERT = re.compile(
    r"www\.|https?:|\w\.(com|org|tv)\b|\w\.(net|io)/|\bsubscribe\b|for watching|coming next",
    re.IGNORECASE,
)
# All else that comes and goes with such a button is part of its advert.
_ADVERT_BUTTON = re.compile(r"(play|download|install|buy|shop) now\W*", re.IGNORECASE)
_STAMP = re.compile(
    r"getty ?im|istock|shutterstock|storyblocks|pond5|adobe stock|dreamstime|alamy|envato|bandicam"
    r"|made with (kinemaster|capcut|inshot|clipchamp|animaker|powtoon|vivavideo)|^kinemaster$",
    re.IGNORECASE,
)
# A stamp that is read in this share of the pictures keeps its place in the rest.
_STAMP_SHARE = 0.15
# A picture with this many small lines, or with a clock, shows a program's interface.
_FEWEST_LABELS = 4
_CLOCK = re.compile(r"(\w{3} )?\d?\d:\d\d( ?[AP]M)?")
# A caption over an interface is this many times as high as its usual label.
_CAPTION_RATIO = 1.4


class TextBlock(NamedTuple):
    """Lines that stand together, while they are on screen. `size` is the tallest one's height."""

    start: float
    end: float
    text: str
    size: float

    @property
    def is_latin(self) -> bool:
        has_words = re.search(r"[A-Za-z]{3}", self.text)
        return bool(has_words and not re.search(r"[^\W\x00-\u024f]", self.text))


_TEXT_BLOCKS = TypeAdapter(list[TextBlock])


class ScreenReader:
    def __init__(self, cache: Cache, ocr: Ocr) -> None:
        self._cache, self._ocr = cache, ocr

    def read(self, media: Media) -> list[TextBlock]:
        """All that a video without speech has to say."""
        count = math.ceil(media.duration / _SECONDS_APART)
        times = sample_times(media, min(count, _MOST_MOMENTS))
        # A title card is brief, however long the video.
        times += sample_times(media, count)[:_OPENING_MOMENTS]
        # Small print is read too, as it gives a stock agency's stamp away.
        return self._cached("screen", media, lambda: _read(self._ocr, media, times, smallest=0))

    def skim(self, media: Media) -> tuple[Segment, ...]:
        """The short, large texts of a few screens."""
        count = int(np.clip(media.duration / 60, _FEWEST_SKIMMED_MOMENTS, _MOST_SKIMMED_MOMENTS))
        times = [*_TITLE_CARD_SECONDS, *near_keyframes(media, sample_times(media, count))]
        blocks = self._cached("skimmed", media, lambda: _read(self._ocr, media, times, _SMALLEST))
        return tuple(
            Segment(start=block.start, end=block.end, text=block.text)
            for block in blocks
            if block.is_latin and len(block.text.split()) <= _MOST_SKIMMED_WORDS
        )

    def _cached(
        self, kind: str, media: Media, read: Callable[[], list[TextBlock]]
    ) -> list[TextBlock]:
        return self._cache.get(
            f"transcripts/{fingerprint(kind, _VERSION, content_hash(media.path))}.json",
            read,
            lambda path: _TEXT_BLOCKS.validate_json(path.read_bytes()),
            lambda path, value: path.write_bytes(_TEXT_BLOCKS.dump_json(value)),
        )


def _read(ocr: Ocr, media: Media, times: Sequence[float], smallest: float) -> list[TextBlock]:
    times, last = sorted(set(times)), None
    screens: list[list[Line]] = []
    for _, picture in zip(track(times, "Reading"), pictures_at(media, times), strict=True):
        sketch = np.asarray(picture.convert("L").resize(_SKETCH_SIZE), int)
        if last is not None and np.abs(sketch - last).max() <= _SAME_WITHIN:
            screens.append(screens[-1])
        else:
            found = ocr.find(picture) if np.ptp(sketch) > _SAME_WITHIN else []
            screens.append(ocr.read([item for item in found if item.line.height >= smallest]))
            last = sketch
    return shown_text(times, screens)


def shown_text(times: Sequence[float], screens: Sequence[Sequence[Line]]) -> list[TextBlock]:
    """Each text once, in the order in which they appear."""
    occurrences = Counter(text for lines in screens for text in {line.text for line in lines})
    # Text on a picture that never changes is its content.
    lasting = _WATERMARK_SHARE * len(screens) if any(s != screens[0] for s in screens) else math.inf
    # A stock agency's stamp is faint, and reads differently in each frame, but keeps its place.
    stamps = [line for lines in screens for line in lines if _STAMP.search(line.text)]
    stamps = stamps if len(stamps) >= max(_STAMP_SHARE * len(screens), 2) else []
    shown: dict[str, TextBlock] = {}
    for time, lines in zip(times, _without_adverts(screens), strict=True):
        kept = [
            line
            for line in _without_labels(lines)
            if line.height >= (TITLE_SIZE if occurrences[line.text] > lasting else _SMALLEST)
            and not any(map(line.is_near, stamps))
        ]
        for block in _blocks(kept):
            text = " ".join(line.text for line in block)
            if not (_HANDLE.match(text) or _ADVERT.search(text) or _STAMP.search(text)):
                first = shown.get(text, TextBlock(time, time, text, max(b.height for b in block)))
                shown[text] = first._replace(end=time)
    return list(shown.values())


def _without_adverts(screens: Sequence[Sequence[Line]]) -> list[Sequence[Line]]:
    """Empty where an advert fills the picture, or comes in without its button."""
    adverts = [s for s in screens if any(_ADVERT_BUTTON.fullmatch(line.text) for line in s)]
    advertised = {line.text for lines in adverts for line in lines}
    return [
        [] if 2 * sum(line.text in advertised for line in lines) >= max(len(lines), 3) else lines
        for lines in screens
    ]


def _without_labels(lines: Sequence[Line]) -> Sequence[Line]:
    small = sum(line.height < _SMALLEST for line in lines)
    if small < _FEWEST_LABELS and not any(_CLOCK.fullmatch(line.text) for line in lines):
        return lines
    least = min(_CAPTION_RATIO * median_low(line.height for line in lines), TITLE_SIZE)
    return [line for line in lines if line.height >= least]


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
