"""The video and audio files that a folder stands for."""

import os
from pathlib import Path

from stepgist.errors import InputError
from stepgist.media.container import AUDIO_SUFFIXES, VIDEO_SUFFIXES


def media_files(folder: Path) -> list[Path]:
    """Those below `folder`, hidden ones aside."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = (Path(parent, name) for name in names if not name.startswith("."))
        found += [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES | AUDIO_SUFFIXES]
    if not found:
        raise InputError(f"{folder}: holds no video or audio files. Check the folder.")
    return sorted(found)


def readable_name(name: str | Path) -> str:
    """A file name as valid Unicode, whatever bytes it has on disk."""
    return os.fsencode(name).decode(errors="backslashreplace")
