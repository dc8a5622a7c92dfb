"""Turns what users name (files, folders, manifests) into records to summarize."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stepgist.datasets.manifest import Record, is_manifest, read_manifests
from stepgist.errors import InputError
from stepgist.media.folders import media_files, readable_name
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
        where=readable_name(path),
        id=readable_name(name or path.name or path.resolve().name),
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
        files = media_files(path)
        yield from (file_input(file, name=file.relative_to(path).as_posix()) for file in files)
    elif is_manifest(path):
        for record in read_manifests([path]):
            yield Input(readable_name(record.video or record.subtitles or path), record)
    else:
        yield file_input(path)
