"""The only place that opens media. FFmpeg gets a file object, so it can reach nothing else."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from stepgist.errors import InputError
from stepgist.media.watch import watched
from stepgist.text_files import require_file

VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts "
    ".vob .webm .wmv".split()
)
AUDIO_SUFFIXES = frozenset(
    ".aac .ac3 .aif .aiff .amr .caf .flac .m4a .m4b .mka .mp3 .oga .ogg .opus .wav .wma".split()
)

# Real containers only: playlists (concat, HLS) make FFmpeg read other files.
_MEDIA_FORMATS = (
    "aac,ac3,aiff,amr,asf,avi,caf,flac,flv,matroska,mov,mp3,mpeg,mpegts,mxf,ogg,w64,wav"
)
_SUBTITLE_FORMATS = "ass,srt,subviewer,webvtt"


def _open(file: BinaryIO, formats: str) -> InputContainer:
    options = {"format_whitelist": formats, "protocol_whitelist": "none"}
    return watched(av.open, file, "r", container_options=options, metadata_errors="replace")


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    require_file(path)
    if not path.stat().st_size:
        raise InputError(f"{path}: is empty. Download or copy it again.")
    try:
        with path.open("rb") as file, _open(file, _MEDIA_FORMATS) as container:
            yield container
    except av.FFmpegError:
        raise InputError(
            f"{path}: is not a video or audio file, or is damaged. "
            "Check that it plays, and download or export it again."
        ) from None
    except PermissionError:
        raise InputError(f"{path}: may not be read. Check its permissions.") from None


@contextmanager
def open_subtitles(text: str, path: Path) -> Iterator[InputContainer]:
    try:
        with _open(io.BytesIO(text.encode()), _SUBTITLE_FORMATS) as container:
            yield container
    except av.FFmpegError:
        raise InputError(
            f"{path}: cannot be read as subtitles. Save it as SRT, WebVTT, ASS or plain .txt."
        ) from None


def packets(container: InputContainer, *streams: Any) -> Iterator[Any]:
    """Packets up to the end of the file, or up to where it breaks off."""
    with suppress(av.FFmpegError):
        reader = container.demux(*streams)
        while (packet := watched(next, reader, None)) is not None:
            yield packet


def decoded(container: InputContainer, stream: Any) -> Iterator[Any]:
    """A stream's frames. Like a player, it passes over a damaged packet."""
    for packet in packets(container, stream):
        with suppress(av.FFmpegError):
            yield from watched(packet.decode)


@dataclass
class Media:
    """What a file really holds. Times are seconds from the start of playback."""

    path: Path
    clock_start: float
    stated_duration: float | None
    video: int | None
    audio: int | None
    duration: float = 0
    frame_times: list[float] = field(default_factory=list)
    # (time, timestamp to seek to) of each keyframe.
    keyframes: list[tuple[float, int]] = field(default_factory=list)

    @property
    def is_truncated(self) -> bool:
        return self.duration < 0.95 * (self.stated_duration or 0) - 2


def probe(path: Path) -> Media:
    """Read every packet's timestamp without decoding: headers may lack the duration, or lie."""
    with open_media(path) as container:
        video, audio = _main_stream(container.streams.video), _main_stream(container.streams.audio)
        media = Media(
            path,
            clock_start=(container.start_time or 0) / av.time_base,
            stated_duration=container.duration and container.duration / av.time_base,
            video=video and video.index,
            audio=audio and audio.index,
        )
        streams = [stream for stream in (video, audio) if stream is not None]
        # MPEG program and transport streams are searched by decoding time.
        seeks_by_dts = container.format.name.startswith("mpeg")
        for packet in packets(container, *streams) if streams else ():
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is None or not packet.size:
                continue
            time = float(stamp * packet.time_base) - media.clock_start
            media.duration = max(
                media.duration, time + float((packet.duration or 0) * packet.time_base)
            )
            if packet.stream_index == media.video:
                media.frame_times.append(time)
                if packet.is_keyframe:
                    media.keyframes.append((time, (packet.dts or stamp) if seeks_by_dts else stamp))
    if not media.duration and not media.frame_times:
        raise InputError(
            f"{path}: holds no playable picture or sound. Download or export it again."
        )
    media.frame_times.sort()
    media.keyframes.sort()
    return media


def _main_stream(streams: Any) -> Any:
    """The default stream, else the first. Cover art is not video."""
    usable = [
        s for s in streams if s.codec_context and not s.disposition & Disposition.attached_pic
    ]
    return max(usable, key=lambda s: bool(s.disposition & Disposition.default), default=None)
