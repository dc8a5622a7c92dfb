"""Words from subtitle files, text files and tracks inside a video."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from av.stream import Disposition

from stepgist.errors import InputError
from stepgist.media.container import Media, open_media, open_subtitles, packets
from stepgist.media.sidecars import SUBTITLE_SUFFIXES, SidecarFinder, folded
from stepgist.records import Origin, Segment, Transcript
from stepgist.text_files import read_text

TEXT_SUFFIXES = (".txt", ".md")

_ENGLISH = re.compile(r"(en|eng|english)([-_].*)?", re.IGNORECASE)
_TEXT_CODECS = {"ass", "mov_text", "srt", "ssa", "subrip", "text", "webvtt"}
_SOUND_NOTE = re.compile(r"(?<!\S)\[[A-Za-z_ ]+\]|[♪♫]+[^♪♫]*[♪♫]*|^\([^)]*\)$|^>>|^- ")
_CUE_TIMES = re.compile(r"^[ \t]*[\d:.,]*\d:\d[\d:.,]*[ \t]*-->[ \t]*[\d:.,]+", re.MULTILINE)
_WHOLE_SECONDS = re.compile(r"(\d+:\d+:\d+)(?![\d.,])")
# Rolling captions hold each finished line in a cue far too short to read.
_FLASH_SECONDS = 0.05


def read_transcript(path: Path, origin: Origin) -> Transcript:
    text = read_text(path)
    is_subtitles = path.suffix.lower() in SUBTITLE_SUFFIXES or _CUE_TIMES.search(text)
    if not (is_subtitles and text.strip()):
        return Transcript(origin=origin, text=" ".join(text.split()))
    # FFmpeg passes over cues whose times have no fraction, as typed ones often do.
    text = _CUE_TIMES.sub(lambda times: _WHOLE_SECONDS.sub(r"\1.000", times[0]), text)
    with open_subtitles(text.lstrip(), path) as container:
        return Transcript.from_segments(origin, _segments(container, container.streams[0], 0))


def sidecar_transcripts(video: Path) -> Iterator[Transcript]:
    """From `talk.en.vtt` and `talk.srt` beside `talk.mp4`. Other languages' files are left."""
    found = []
    for path in SidecarFinder().beside(video):
        tags = folded(path.stem).removeprefix(folded(video.stem)).removeprefix(folded(video.suffix))
        language, *flags = tags.removeprefix(".").split(".")
        if not language or (_ENGLISH.fullmatch(language) and "forced" not in flags):
            found.append((not language, path))
    for _, path in sorted(found):
        try:
            yield read_transcript(path, "sidecar")
        except InputError as error:
            logging.getLogger("stepgist").warning("warning: passing over %s", error)


def embedded_transcripts(media: Media) -> Iterator[Transcript]:
    """From English and unlabelled text tracks. Forced tracks cover too little."""
    with open_media(media.path) as container:
        tracks = sorted(
            (not _ENGLISH.fullmatch(stream.language or ""), stream.index)
            for stream in container.streams.subtitles
            if stream.codec_context
            and stream.codec_context.name in _TEXT_CODECS
            and not stream.disposition & Disposition.forced
            and (stream.language in (None, "und") or _ENGLISH.fullmatch(stream.language or ""))
        )
    for _, index in tracks:
        with open_media(media.path) as container:
            segments = _segments(container, container.streams[index], media.clock_start)
        yield Transcript.from_segments("embedded", segments)


def _segments(container: Any, stream: Any, clock_start: float) -> list[Segment]:
    cues = []
    for packet in packets(container, stream):
        if packet.pts is None:
            continue
        start = float(packet.pts * packet.time_base) - clock_start
        end = start + float((packet.duration or 0) * packet.time_base)
        text = "\n".join(part.dialogue.decode(errors="replace") for part in packet.decode())
        cues.append((start, end, [line for line in map(_spoken, text.splitlines()) if line]))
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
        longest = len(lines) if held else len(lines) - 1
        kept = next((n for n in range(longest, 0, -1) if before[-n:] == lines[:n]), 0)
        if new := lines[kept:]:
            segments.append(
                Segment(start=round(max(start, 0), 3), end=round(end, 3), text=" ".join(new))
            )
        before = lines
    return segments
