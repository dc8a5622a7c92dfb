"""Pictures, upright and in the shape that a player shows."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter
from PIL import Image, ImageOps

from stepgist.errors import InputError
from stepgist.media.container import Media, decoded, open_media, too_many_pixels
from stepgist.media.watch import watched
from stepgist.runtime import limits
from stepgist.settings import FrameSettings

_TIME_TOLERANCE = 1e-3
_LONGEST_SHAPE = 16
# Encoders mostly set a keyframe every 10 seconds or less.
_KEYFRAME_REACH_SECONDS = 5
# Above this rate, the frames that others refer to are enough to follow a screen.
_SMOOTH_FRAMES_A_SECOND = 20
# In pixels. The text of a larger screen is still legible at this size.
_LONGEST_GREY_SIDE = 1920
_HDR_CURVES = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)
# One for all frames, as it takes seconds to build its colour table.
_hdr_reformatter, _hdr_lock = VideoReformatter(), threading.Lock()


def sample_times(media: Media, count: int) -> list[float]:
    """The middles of `count` equal spans of time. A shorter video gives each of its frames."""
    if len(media.frame_times) <= count:
        return [max(time, 0) for time in media.frame_times]
    return [(index + 0.5) * media.duration / count for index in range(count)]


def near_keyframes(media: Media, times: Sequence[float]) -> list[float]:
    """Each of evenly spaced `times`, or a keyframe within its share, which is cheap to decode."""
    reach = min(media.duration / 2 / max(len(times), 1), _KEYFRAME_REACH_SECONDS)
    # The first frame is often black.
    keys = [time for time, _ in media.keyframes[1:]] if len(times) < len(media.frame_times) else []

    def nearest(time: float) -> float:
        near = keys[bisect_right(keys, time - reach) : bisect_left(keys, time + reach)]
        return min(near, key=lambda key: abs(key - time), default=time)

    return list(map(nearest, times))


def chosen_rows(available: int, settings: FrameSettings) -> np.ndarray:
    """Which of a list of pictures, clips or features a model reads."""
    count = min(available, settings.count)
    last = count if settings.sampling == "first" else available
    return np.arange(count) * (last - 1) // max(count - 1, 1)


def pictures_at(media: Media, times: Sequence[float]) -> Iterator[Image.Image]:
    """The picture on screen at each of the ascending `times`."""
    return (_as_shown(frame, aspect) for _, frame, aspect in _frames_at(media, times))


def greys_at(
    media: Media, times: Iterable[float], *, may_skip: bool = False
) -> Iterator[tuple[float, np.ndarray]]:
    """Grey pictures of one size, (height, width), each with its own time. They are cheap to get.

    Args:
        media: A video.
        times: Ascending seconds.
        may_skip: Whether a slightly later frame will do, which spares up to half of the decoding.
    """
    reformatter, size = VideoReformatter(), None
    is_smooth = len(media.frame_times) > _SMOOTH_FRAMES_A_SECOND * media.duration
    for time, frame, aspect in _frames_at(media, times, skips=may_skip and is_smooth):
        if size is None:
            width, height = _shown_size(frame, aspect)
            scale = min(_LONGEST_GREY_SIDE / max(width, height), 1)
            size, turns = (ceil(scale * width), ceil(scale * height)), round(frame.rotation / 90)
        # Most video is in this format already, and its first plane is the brightness.
        plane: Any = reformatter.reformat(frame, *size, format="yuv420p", threads=1).planes[0]
        grey = np.frombuffer(plane, np.uint8).reshape(-1, abs(plane.line_size))[:, : size[0]]
        yield max(time, 0), np.rot90(grey, turns).copy()


def _frames_at(
    media: Media, times: Iterable[float], *, skips: bool = False
) -> Iterator[tuple[float, Any, float]]:
    """Each frame with its time and the aspect of its pixels."""
    assert media.video is not None
    with open_media(media.path) as container:
        stream: Any = container.streams[media.video]
        stream.thread_type = "AUTO"
        if skips:
            stream.codec_context.skip_frame = "NONREF"
        frames, frame, position = decoded(container, stream), None, float("-inf")
        for time in times:
            shown = media.frame_times[max(bisect_right(media.frame_times, time) - 1, 0)]
            key = bisect_right(media.keyframes, shown, key=lambda keyframe: keyframe[0]) - 1
            if key > 0 and media.keyframes[key][0] > position:
                watched(container.seek, media.keyframes[key][1], stream=stream)
                frames = decoded(container, stream)
            while position < shown - _TIME_TOLERANCE and (following := next(frames, None)):
                frame = following
                position = shown if frame.time is None else frame.time - media.clock_start
            if frame is None:
                raise InputError(f"{media.path}: its picture cannot be decoded. Export it again.")
            yield position, frame, float(stream.sample_aspect_ratio or 1)


def _shown_size(frame: Any, pixel_aspect: float) -> tuple[int, int]:
    # No real pixel is further from square than this.
    stretch = pixel_aspect if 1 / 4 <= pixel_aspect <= 4 else 1
    return _bounded(max(round(frame.width * stretch), 1), frame.height)


def _as_shown(frame: Any, pixel_aspect: float) -> Image.Image:
    width, height = _shown_size(frame, pixel_aspect)
    standard = _as_sdr(frame) if frame.color_trc in _HDR_CURVES else frame
    picture: Image.Image = standard.to_image(width=width, height=height)
    return picture.rotate(frame.rotation, expand=True) if frame.rotation else picture


def _as_sdr(frame: Any) -> Any:
    """HLG or PQ in BT.709. swscale's perceptual intent would turn a white slide grey."""
    with _hdr_lock:
        return _hdr_reformatter.reformat(
            frame,
            format="rgb24",
            dst_color_trc=ColorTrc.BT709,
            dst_color_primaries=ColorPrimaries.BT709,
        )


def _bounded(width: int, height: int) -> tuple[int, int]:
    """Encoders enlarge the short side, which would make a long thin strip enormous."""
    return min(width, _LONGEST_SHAPE * height), min(height, _LONGEST_SHAPE * width)


def read_picture(path: Path) -> Image.Image:
    """The picture file at `path`: upright, in RGB, and of bounded size."""
    try:
        with Image.open(path, formats=["JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF"]) as picture:
            if picture.width * picture.height > limits.PIXELS:
                raise too_many_pixels(path)
            upright = ImageOps.exif_transpose(picture).convert("RGB")
            return upright.resize(_bounded(*upright.size))
    except Image.DecompressionBombError:
        raise too_many_pixels(path) from None
    except OSError:
        raise InputError(f"{path}: cannot be read as a picture. Save it as JPEG or PNG.") from None
