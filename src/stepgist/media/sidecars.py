"""Finds the subtitle files that lie beside a video."""

import os
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".sbv")
# What stepgist writes itself, which may land beside the videos.
OWN_SUFFIXES = (".transcript.srt", ".chapters.vtt")


class SidecarFinder:
    """Lists each folder once, however many videos it holds."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[str]]] = {}

    def beside(self, video: Path) -> list[Path]:
        """`talk.srt`, `talk.mp4.srt` and `talk.<anything>.srt` for `talk.mp4`."""
        if video.parent not in self._folders:
            self._folders[video.parent] = _by_prefix(video.parent)
        return [
            video.with_name(name)
            for name in self._folders[video.parent].get(folded(video.stem), [])
        ]


def folded(name: str) -> str:
    """macOS spells accents apart, and Windows ignores case."""
    return unicodedata.normalize("NFC", name).casefold()


def _by_prefix(folder: Path) -> dict[str, list[str]]:
    found = defaultdict(list)
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            name = folded(entry.name)
            if (
                name.endswith(SUBTITLE_SUFFIXES)
                and not name.endswith(OWN_SUFFIXES)
                and entry.is_file()
            ):
                for dot in (place for place, sign in enumerate(name) if sign == "."):
                    found[name[:dot]].append(entry.name)
    return found
