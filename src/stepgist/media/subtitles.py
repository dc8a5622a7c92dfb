"""Words from subtitle files, text files and tracks inside a video."""

import re
from pathlib import Path
from typing import Any

from stepgist import limits
from stepgist.media.container import Media, open_media, open_subtitles, packets
from stepgist.media.sidecars import SUBTITLE_SUFFIXES
from stepgist.media.watch import watched
from stepgist.records import Origin, Segment, Transcript
from stepgist.text_files import read_text

TEXT_SUFFIXES = (".txt", ".md")

_SOUND_NOTE = re.compile(r"(?<!\S)\[[A-Za-z_ ]+\]|[♪♫]+[^♪♫]*[♪♫]*|^\([^)]*\)$|^>>|^- ")
_CUE_TIMES = re.compile(
    r"^[ \t]*[\d:.,]{0,9}\d:\d[\d:.,]{0,16}[ \t]*-->[ \t]*[\d:.,]{1,20}", re.MULTILINE
)
_WHOLE_SECONDS = re.compile(r"(\d+:\d+:\d+)(?![\d.,])")
# Rolling captions hold each finished line in a cue far too short to read.
_FLASH_SECONDS = 0.05
_MOST_ROLLING_LINES = 8
_DRAWING = re.compile(rb"\{[^{}]*\\p[1-9]")


def read_transcript(path: Path, origin: Origin) -> Transcript:
    text = read_text(path)
    is_subtitles = path.suffix.lower() in SUBTITLE_SUFFIXES or _CUE_TIMES.search(text)
    if not (is_subtitles and text.strip()):
        return Transcript(origin=origin, text=" ".join(text.split()))
    # FFmpeg passes over cues whose times have no fraction, as typed ones often do.
    text = _CUE_TIMES.sub(lambda times: _WHOLE_SECONDS.sub(r"\1.000", times[0]), text)
    with open_subtitles(text.lstrip(), path) as container:
        segments = _segments(container, container.streams[0], 0)
    if any(segment.end > limits.SECONDS for segment in segments):
        raise limits.too_large(path, f"runs longer than {limits.HOURS} hours", "Check its times")
    return Transcript.from_segments(origin, segments)


def read_embedded(media: Media, track: int) -> Transcript:
    with open_media(media.path) as container:
        segments = _segments(container, container.streams[track], media.clock_start)
    return Transcript.from_segments("embedded", segments)


def fitted(transcript: Transcript, media: Media) -> Transcript:
    """Editing programs start their timelines at 01:00:00 or 10:00:00, and export subtitles so."""
    first = transcript.segments[0].start if transcript.segments else 0
    hours = first // 3600 * 3600
    if not hours or first < media.duration:
        return transcript
    moved = [
        Segment(start=round(s.start - hours, 3), end=round(s.end - hours, 3), text=s.text)
        for s in transcript.segments
    ]
    return transcript.model_copy(update={"segments": moved})


def _segments(container: Any, stream: Any, clock_start: float) -> list[Segment]:
    cues: list[tuple[float, float, list[str]]] = []
    for packet in packets(container, stream):
        if packet.pts is None:
            continue
        start = float(packet.pts * packet.time_base) - clock_start
        end = start + float((packet.duration or 0) * packet.time_base)
        parts = (part for part in watched(packet.decode) if not _DRAWING.search(part.ass))
        text = "\n".join(part.dialogue.decode(errors="replace") for part in parts)
        cue = (start, end, [line for line in map(_spoken, text.splitlines()) if line])
        # Styled subtitles draw one line several times over, for outlines and shadows.
        if cue not in cues[-4:]:
            cues.append(cue)
    return merge_rolling(cues)


def _spoken(line: str) -> str:
    return " ".join(_SOUND_NOTE.sub(" ", line.replace("\\h", " ").strip()).split())


def merge_rolling(cues: list[tuple[float, float, list[str]]]) -> list[Segment]:
    """Segments in which a line that scrolls through several cues stands once.

    A lone line that stays long enough to read is always new: words said twice stay twice.
    """
    segments: list[Segment] = []
    before: list[str] = []
    for start, end, lines in cues:
        held = end - start < _FLASH_SECONDS or (len(lines) > 1 and lines == before)
        longest = min(len(lines) if held else len(lines) - 1, _MOST_ROLLING_LINES)
        kept = next((n for n in range(longest, 0, -1) if before[-n:] == lines[:n]), 0)
        if new := lines[kept:]:
            segments.append(
                Segment(start=round(max(start, 0), 3), end=round(end, 3), text=" ".join(new))
            )
        before = lines
    return segments
