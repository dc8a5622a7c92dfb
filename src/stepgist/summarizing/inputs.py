"""Turns what users name (files, folders, manifests) into records to summarize."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stepgist.datasets.manifest import Record, is_manifest, read_manifests
from stepgist.errors import InputError
from stepgist.media.container import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from stepgist.media.subtitles import SUBTITLE_SUFFIXES, TEXT_SUFFIXES


class Input(NamedTuple):
    """`failure` is set for a folder or manifest that gave no records."""

    source: str
    record: Record
    failure: InputError | None = None


def file_input(path: Path, transcript: Path | None = None, name: str | None = None) -> Input:
    is_text = path.suffix.lower() in (*SUBTITLE_SUFFIXES, *TEXT_SUFFIXES)
    # Not validated, as that would strip a file name's outer spaces.
    record = Record.model_construct(
        where=_readable(path),
        id=_readable(name or path.name or path.resolve().name),
        video=None if is_text else path,
        subtitles=transcript or (path if is_text else None),
    )
    return Input(record.where, record)


def expand(paths: Sequence[Path]) -> list[Input]:
    """Everything that `paths` stand for, with ids that differ even where case is ignored."""
    inputs, taken = [], set()
    for path in paths:
        try:
            found = list(_inputs_of(path))
        except InputError as error:
            found = [file_input(path)._replace(failure=error)]
        for item in found:
            name, copies = item.record.id, 1
            while name.casefold() in taken:
                copies += 1
                name = f"{item.record.id} ({copies})"
            taken.add(name.casefold())
            inputs.append(item._replace(record=item.record.model_copy(update={"id": name})))
    return inputs


def _inputs_of(path: Path) -> Iterator[Input]:
    if path.is_dir():
        names = sorted(
            file.relative_to(path)
            for file in path.rglob("*")
            if file.suffix.lower() in VIDEO_SUFFIXES | AUDIO_SUFFIXES and not file.is_dir()
        )
        visible = [name for name in names if not any(part.startswith(".") for part in name.parts)]
        if not visible:
            raise InputError(f"{path}: holds no video or audio files. Check the folder.")
        yield from (file_input(path / name, name=name.as_posix()) for name in visible)
    elif is_manifest(path):
        for record in read_manifests([path]):
            yield Input(_readable(record.video or record.subtitles or path), record)
    else:
        yield file_input(path)


def _readable(name: str | Path) -> str:
    """A file name as valid Unicode, whatever bytes it has on disk."""
    return os.fsencode(name).decode(errors="backslashreplace")
