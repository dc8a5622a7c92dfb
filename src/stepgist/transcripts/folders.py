"""The transcripts that a folder without videos stands for."""

from collections.abc import Sequence
from pathlib import Path

from stepgist.errors import InputError
from stepgist.media.container import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from stepgist.transcripts.reading import read_transcript
from stepgist.transcripts.suffixes import DATA_SUFFIXES, TRANSCRIPT_SUFFIXES

_INPUT_SUFFIXES = VIDEO_SUFFIXES | AUDIO_SUFFIXES | set(TRANSCRIPT_SUFFIXES)


def transcript_files(files: Sequence[Path], folder: Path) -> list[Path]:
    """Those of `files`, which lie below `folder`, that hold a transcript."""
    return [file for file in files if _is_transcript(file) and not _is_result(file, folder)]


def _is_transcript(file: Path) -> bool:
    suffix = file.suffix.lower()
    # Word marks an open document with a `~$` file.
    if suffix not in TRANSCRIPT_SUFFIXES or file.name.startswith("~$"):
        return False
    try:
        return suffix not in DATA_SUFFIXES or bool(read_transcript(file, "file").text)
    except InputError:
        return False


def _is_result(file: Path, folder: Path) -> bool:
    """An output folder may lie in `folder`, or be `folder`. Its files are named `talk.srt.md`."""
    parents = [parent for parent in file.parents if parent.is_relative_to(folder)]
    is_in_output = any((parent / ".stepgist").is_dir() for parent in parents)
    return is_in_output and not _INPUT_SUFFIXES.isdisjoint(map(str.lower, file.suffixes[:-1]))
