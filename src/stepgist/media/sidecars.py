"""Finds the subtitle files that lie beside a video."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stepgist.media.container import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from stepgist.media.tracks import Track

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sbv")
# What stepgist writes itself, which may land beside the videos.
_OWN_SUFFIXES = (".transcript.srt", ".chapters.vtt")
_SEPARATOR = re.compile(r"[-._ ()\[\]]")


class Sidecar(NamedTuple):
    path: Path
    track: Track


class SidecarFinder:
    """Lists each folder once, however many videos it holds."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[str]]] = {}

    def beside(self, video: Path) -> list[Sidecar]:
        """For `talk.mp4`: `talk.srt`, `talk.mp4.srt`, `talk.en.vtt`, `talk (English).srt`."""
        if video.parent not in self._folders:
            self._folders[video.parent] = _by_prefix(video.parent)
        stem, found = _folded(video.stem), []
        for name in self._folders[video.parent].get(stem, []):
            rest = _folded(name).rpartition(".")[0].removeprefix(stem)
            tags = _SEPARATOR.split(rest.removeprefix(_folded(video.suffix)))
            # A number makes it another video's: `talk.part2.srt`, `talk (1).srt`.
            if all(tag.isalpha() for tag in tags if tag):
                found.append(Sidecar(video.with_name(name), Track.of_tags([*filter(None, tags)])))
        return found


def _folded(name: str) -> str:
    """macOS spells accents apart, and Windows ignores case."""
    return unicodedata.normalize("NFC", name).casefold()


def _by_prefix(folder: Path) -> dict[str, list[str]]:
    """Subtitle files by the name of the video that they belong to."""
    names: dict[str, str] = {}
    with suppress(OSError), os.scandir(folder) as entries:
        names = {entry.name: _folded(entry.name) for entry in entries if entry.is_file()}
    media = tuple(VIDEO_SUFFIXES | AUDIO_SUFFIXES)
    videos = {name.rpartition(".")[0] for name in names.values() if name.endswith(media)}
    found = defaultdict(list)
    for spelt, name in sorted(names.items()):
        if name.endswith(SUBTITLE_SUFFIXES) and not name.endswith(_OWN_SUFFIXES):
            prefixes = [name[: separator.start()] for separator in _SEPARATOR.finditer(name)]
            # `talk full.srt` is not `talk.mp4`'s when there is a `talk full.mp4`.
            for prefix in [prefix for prefix in prefixes if prefix in videos][-1:] or prefixes:
                found[prefix].append(spelt)
    return found
