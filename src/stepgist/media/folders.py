"""The video and audio files that a folder stands for."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from natsort import natsorted, ns

from stepgist.errors import InputError
from stepgist.media.container import AUDIO_SUFFIXES, VIDEO_SUFFIXES


def _fail(error: OSError) -> None:
    raise error


def media_files(folder: Path) -> list[Path]:
    if not (found := list(filter(is_media, visible_files(folder)))):
        raise InputError(f"{folder}: holds no video or audio files. Check the folder.")
    return found


def visible_files(folder: Path, unlistable: Callable[[OSError], None] = _fail) -> list[Path]:
    """Those below `folder`, with 2 before 10. Linked folders are entered, once each."""
    found: list[Path] = []
    entered = set()
    for parent, folders, names in os.walk(folder, onerror=unlistable, followlinks=True):
        if (real := os.path.realpath(parent)) in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += (Path(parent, name) for name in sorted(names) if not name.startswith("."))
    return natsorted(found, alg=ns.PATH | ns.IGNORECASE)


def is_media(file: Path) -> bool:
    suffix = file.suffix.lower()
    if suffix in (".ts", ".mts") and file.is_file():
        # A coding course has TypeScript files. Unlike video, they hold no zero byte.
        with suppress(OSError), file.open("rb") as opened:
            return b"\0" in opened.read(4096)
    return suffix in VIDEO_SUFFIXES or suffix in AUDIO_SUFFIXES


def readable_name(name: str | Path) -> str:
    """A file name as valid Unicode, whatever bytes it has on disk."""
    return os.fsencode(name).decode(errors="backslashreplace")
