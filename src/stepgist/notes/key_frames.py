"""Chooses the picture that stands for a note."""

from collections.abc import Callable, Sequence

import numpy as np

from stepgist.results import Frames, Step
from stepgist.vision.screen.values import Entry, Screen, Span

# A command's output gets this long to appear after its note.
_OUTPUT_SECONDS = 2
# A rest counts if this much of it lies within the note.
_REST_SECONDS = 0.5
# Added to a frame's time, so that rounding does not give the frame before.
_FRAME_SECONDS = 0.01

# Features of texts that compare with the frames', if the frame encoder has a text side.
TextEncoder = Callable[[Sequence[str]], np.ndarray | None]


def with_key_frames(
    steps: Sequence[Step], frames: Frames | None, encode_texts: TextEncoder
) -> list[Step]:
    """The steps, with a `frame_time` for each that has times.

    Args:
        steps: The notes of one video.
        frames: Its frame features, if it has any.
        encode_texts: Called only for a step that has several frames to choose from.
    """
    timed = frames if frames and frames.times is not None else Frames(np.empty(0), np.empty(0))
    features, times = timed.features, np.asarray(timed.times)

    def frame_time(step: Step) -> float | None:
        if step.start is None or step.end is None:
            return None
        rows = _rows_between(times, step.start, step.end)
        text = encode_texts([step.text]) if len(rows) > 1 else None
        cosines = None if text is None else features[rows] @ text[0]
        return key_time(step.start, step.end, times[rows], cosines)

    return [step.model_copy(update={"frame_time": frame_time(step)}) for step in steps]


def key_time(start: float, end: float, times: np.ndarray, cosines: np.ndarray | None) -> float:
    """The second of the frame in a note's span that is most like its text, or else its middle.

    Args:
        start: The second at which the note starts.
        end: The second at which it ends.
        times: The second of each frame, (frames,).
        cosines: Each frame's similarity to the note's text, (frames,), where that is known.
    """
    rows = _rows_between(times, start, end)
    if len(rows) > 1 and cosines is not None:
        return round(float(times[rows[cosines[rows].argmax()]]), 2)
    return round((start + end) / 2, 2)


def _rows_between(times: np.ndarray, start: float, end: float) -> np.ndarray:
    return np.flatnonzero((start <= times) & (times <= end))


def settled_time(note: Span, screen: Screen, entry: Entry | None = None) -> float | None:
    """The second at which a note's action is complete on a screen, or None for camera footage.

    Args:
        note: When the note is spoken.
        screen: What was seen of the video.
        entry: The last thing that was typed for the note, which the picture must then show.
    """
    if entry:
        later = (other.start for other in screen.entries if other.start > entry.end)
        end = min(entry.shown.end, max(note.end, entry.end) + _OUTPUT_SECONDS, *later)
        rested = _last_rest(Span(entry.end, end), screen)
        return round(entry.shown.start + _FRAME_SECONDS if rested is None else rested, 2)
    slides = [Span(slide.start, slide.end) for slide in screen.slides]
    # The next slide often comes up during the last words.
    slide = max(slides, key=lambda span: span.overlap(*note), default=None)
    if slide and 2 * slide.overlap(*note) > note.end - note.start:
        note = Span(max(note.start, slide.start), min(note.end, slide.end))
    rested = _last_rest(note, screen)
    for typed in screen.entries:
        if rested is not None and typed.start <= rested < typed.end:
            # Half a command would mislead.
            before = typed.start - _REST_SECONDS / 2
            rested = before if before >= note.start else typed.end + _FRAME_SECONDS
    return None if rested is None else round(rested, 2)


def _last_rest(span: Span, screen: Screen) -> float | None:
    """Just before the end of the last rest in `span`."""
    stills = [still for still in screen.stills if still.overlap(*span) >= _REST_SECONDS]
    return min(stills[-1].end, span.end) - _REST_SECONDS / 2 if stills else None
