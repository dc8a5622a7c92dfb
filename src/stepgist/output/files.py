"""The files of one result in an output folder."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from stepgist.output.exports import as_chapter_track, as_description, as_subtitles
from stepgist.output.formats import as_json, as_markdown
from stepgist.records import Summary
from stepgist.storage import fingerprint, write_bytes, write_text

# JSON is last: once it is there, so are the rest.
_TEXTS = {
    ".md": as_markdown,
    ".youtube.txt": as_description,
    ".chapters.vtt": as_chapter_track,
    ".transcript.srt": as_subtitles,
    ".json": as_json,
}
_FRAMES = ".frames"
# Most file systems take 255 bytes.
_LONGEST_NAME = 230
_UNSAFE = r'[\x00-\x1f\\<>:"|?*]' if os.name == "nt" else r"[\x00\\]"


def save_result(
    result: Summary, folder: Path, pictures: Mapping[int, bytes] | None = None
) -> Summary:
    """Write the files, and return the result with its pictures' paths from `folder`.

    Picture 0 is the thumbnail, and the others are the steps' key frames.
    """
    stem = _stem(result.id)
    if pictures is not None:
        names = {number: f"{stem}{_FRAMES}/{number}.jpg" for number in pictures}
        for number, picture in pictures.items():
            write_bytes(folder / names[number], picture)
        for old in (folder / f"{stem}{_FRAMES}").glob("[0-9]*.jpg"):
            if old.stem.isdigit() and int(old.stem) not in pictures:
                old.unlink()
        steps = [
            s.model_copy(update={"frame": names.get(n)}) for n, s in enumerate(result.steps, 1)
        ]
        result = result.model_copy(update={"steps": steps, "thumbnail": names.get(0)})
    for suffix, render in _TEXTS.items():
        if text := render(result):
            write_text(folder / f"{stem}{suffix}", text + "\n")
        else:
            (folder / f"{stem}{suffix}").unlink(missing_ok=True)
    return result


def read_result(name: str, folder: Path) -> Summary | None:
    try:
        return Summary.model_validate_json((folder / f"{_stem(name)}.json").read_bytes())
    except (OSError, ValidationError):
        return None


def is_whole(result: Summary, folder: Path) -> bool:
    """Whether all the files that `save_result` wrote are still there."""
    stem = folder / _stem(result.id)
    pictures = filter(None, [result.thumbnail, *(step.frame for step in result.steps)])
    absent = (render for suffix, render in _TEXTS.items() if not Path(f"{stem}{suffix}").exists())
    return all((folder / name).exists() for name in pictures) and not any(r(result) for r in absent)


def is_foreign(name: str, folder: Path) -> bool:
    """Whether files that are no result of ours stand where this id's would go."""
    stem = folder / _stem(name)
    in_the_way = any(Path(f"{stem}{suffix}").exists() for suffix in (*_TEXTS, _FRAMES))
    return in_the_way and read_result(name, folder) is None


def _stem(name: str) -> str:
    return "/".join(map(_inside, name.split("/")))


def _inside(part: str) -> str:
    """A manifest's id may be any text, so spell out what would leave the folder or not fit."""
    if not part or part.startswith("."):
        part = part.replace(".", "%2E", 1) or "%2F"
    part = re.sub(_UNSAFE, lambda sign: quote(sign[0], safe=""), part)
    if len(part.encode()) > _LONGEST_NAME:
        kept = part.encode()[: _LONGEST_NAME - 9].decode(errors="ignore")
        return f"{kept}-{fingerprint(part)[:8]}"
    return part
