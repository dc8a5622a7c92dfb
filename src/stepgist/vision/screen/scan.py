"""One pass over the parts of a video that show a screen. Only what changed is read."""

from collections.abc import Iterator

from pydantic import TypeAdapter

from stepgist.media.container import Media
from stepgist.media.frames import greys_at
from stepgist.results import Slide
from stepgist.runtime.progress import track
from stepgist.runtime.storage import Cache, content_hash, fingerprint
from stepgist.runtime.threads import prefetch
from stepgist.vision.screen import slides
from stepgist.vision.screen.changes import changes
from stepgist.vision.screen.edits import Edit, EditTracker
from stepgist.vision.screen.entries import Typed, entries_of, read_edit
from stepgist.vision.screen.ocr import Ocr
from stepgist.vision.screen.stretches import screen_stretches
from stepgist.vision.screen.values import Screen, Span
from stepgist.vision.screen.views import View, ViewTracker

# Raise this when the same video would give another result.
_VERSION = 8
# Pictures are compared this far apart, which is about a keystroke.
_SECONDS_APART = 0.095
# Beyond the first few, one view is read for this much of the video, so that no film costs more.
_SECONDS_A_VIEW = 8
_FREE_VIEWS = 8
# The view that comes this soon after a command scrolled is the same window.
_SCROLL_SECONDS = 1
# Decoding goes on while a slide is read.
_PICTURES_AHEAD = 32
_SCREEN = TypeAdapter(Screen)


def scan_screen(media: Media, cache: Cache, ocr: Ocr) -> Screen:
    """What the screen in `media` shows, from the `cache` if it was scanned before."""
    return cache.get(
        f"transcripts/{fingerprint('scan', _VERSION, content_hash(media.path))}.json",
        lambda: scan(media, ocr),
        lambda path: _SCREEN.validate_json(path.read_bytes()),
        lambda path, value: path.write_bytes(_SCREEN.dump_json(value)),
    )


def scan(media: Media, ocr: Ocr) -> Screen:
    """What the screen in `media` shows. `ocr` is not loaded for camera footage."""
    edits, views, reader = EditTracker(), ViewTracker(), _Reader(ocr)
    for stretch in screen_stretches(media):
        times = track(list(_sample_times(media, stretch)), "Reading")
        pictures = prefetch(greys_at(media, times, may_skip=True), _PICTURES_AHEAD)
        for change in changes(pictures):
            reader.read(edits.follow(change), views.follow(change))
        reader.read(edits.finish(), views.finish())
    # A command may be read only after its view, when its row has been idle.
    shown = [slide for slide in reader.slides if not reader.is_typed_in(slide.start, slide.end)]
    return Screen(entries_of(reader.typed), slides.merged(shown), views.stills, views.popups)


def _sample_times(media: Media, stretch: Span) -> Iterator[float]:
    due = stretch.start
    for time in media.frame_times:
        if due <= time < stretch.end:
            yield time
            due = time + _SECONDS_APART


class _Reader:
    """Reads edits and views as they finish, so that their pictures need not be kept."""

    def __init__(self, ocr: Ocr) -> None:
        self._ocr, self._views_read = ocr, 0
        self.typed: list[Typed] = []
        self.slides: list[Slide] = []

    def is_typed_in(self, start: float, end: float) -> bool:
        """Whether the view of those seconds is a window that takes input, and so no slide."""
        spans = (
            Span(item.entry.start, item.entry.shown.end + item.has_scrolled * _SCROLL_SECONDS)
            for item in self.typed
        )
        return any(span.overlap(start, end) > 0 for span in spans)

    def read(self, edits: list[Edit], views: list[View]) -> None:
        self.typed += filter(None, (read_edit(self._ocr, edit) for edit in edits))
        for view in views:
            start, end = view.shown
            is_typed_in = self.is_typed_in(start, end)
            is_affordable = self._views_read < _FREE_VIEWS + end / _SECONDS_A_VIEW
            if end - start >= slides.SHORTEST_SECONDS and is_affordable and not is_typed_in:
                self._views_read += 1
                slide = slides.read_slide(self._ocr, view, needs_heading=bool(self.typed))
                self.slides += filter(None, [slide])
