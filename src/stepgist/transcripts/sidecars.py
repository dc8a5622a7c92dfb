"""Finds the transcript files that lie beside a video."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stepgist.media.container import AUDIO_SUFFIXES, VIDEO_SUFFIXES
from stepgist.media.tracks import Track
from stepgist.transcripts.suffixes import SUBTITLE_SUFFIXES, TRANSCRIPT_SUFFIXES

# What stepgist writes itself, which may land beside the videos.
_OWN_SUFFIXES = (".transcript.srt", ".chapters.vtt")
_SEPARATOR = re.compile(r"[-._ ()\[\]]")
_SUBTITLE_FOLDERS = frozenset("captions srt sub subs subtitle subtitles transcripts vtt".split())
# What a recording's name has and its transcript's lacks: Zoom's `_gallery_1280x720`, a
# download's `_720p`, and Google Meet's ` - Recording`.
_RENDITION = re.compile(
    r"(?:_(?:as|avo|gallery|gvo))?_\d{3,4}x\d{3,4}$|[-_ .(\[]{1,3}\d{3,4}p[)\]]?$| - recording$"
)


class Sidecar(NamedTuple):
    path: Path
    track: Track


class _Candidate(NamedTuple):
    """`label` is what a file's name adds to its video's."""

    path: Path
    label: str


class SidecarFinder:
    """Lists each folder once, however many videos it holds."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[_Candidate]]] = {}

    def beside(self, video: Path) -> list[Sidecar]:
        """For `talk.mp4`: `talk.srt`, `talk.en.vtt`, `Subs/talk.srt`, `Subs/talk/2_English.srt`."""
        if video.parent not in self._folders:
            self._folders[video.parent] = _by_video(video.parent)
        found = []
        for name in _names(video):
            for path, label in self._folders[video.parent].get(name, []):
                tags = [*filter(None, _SEPARATOR.split(label.removeprefix(_folded(video.suffix))))]
                # A number makes it another video's: `talk.part2.srt`, `talk (1).srt`.
                if all(tag.isalpha() for tag in tags) and _is_transcript(path, tags):
                    found.append(Sidecar(path, Track.of_tags(tags)))
        return found


def _is_transcript(path: Path, tags: list[str]) -> bool:
    """`talk.txt` or `talk.json` may be anything, so such a file must be named a transcript."""
    is_named = "transcript" in tags or _folded(path.parent.name) == "transcripts"
    return is_named or path.suffix.lower() in SUBTITLE_SUFFIXES


def _folded(name: str) -> str:
    """macOS spells accents apart, and Windows ignores case."""
    return unicodedata.normalize("NFC", name).casefold()


def _names(video: Path) -> list[str]:
    stem = _folded(video.stem)
    return list(dict.fromkeys([stem, _RENDITION.sub("", stem)]))


def _listing(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its files and its folders."""
    with suppress(OSError), os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
        files = [folder / entry.name for entry in entries if entry.is_file()]
        return files, [folder / entry.name for entry in entries if entry.is_dir()]
    return [], []


def _by_video(folder: Path) -> dict[str, list[_Candidate]]:
    """Transcript files by the name of the video that they may belong to."""
    files, folders = _listing(folder)
    media = VIDEO_SUFFIXES | AUDIO_SUFFIXES
    videos = {name for file in files if file.suffix.lower() in media for name in _names(file)}
    found = defaultdict(list)
    for subtitles in (path for path in folders if _folded(path.name) in _SUBTITLE_FOLDERS):
        more_files, video_folders = _listing(subtitles)
        files += more_files
        for video_folder in video_folders:
            for file in _transcripts(_listing(video_folder)[0]):
                label = _folded(file.stem).lstrip("0123456789")
                found[_folded(video_folder.name)].append(_Candidate(file, label))
    for file in _transcripts(files):
        name, stem = _folded(file.name), _folded(file.stem)
        prefixes = [name[: separator.start()] for separator in _SEPARATOR.finditer(name)]
        # `talk full.srt` is not `talk.mp4`'s when there is a `talk full.mp4`.
        for prefix in [prefix for prefix in prefixes if prefix in videos][-1:] or prefixes:
            found[prefix].append(_Candidate(file, stem.removeprefix(prefix)))
    return found


def _transcripts(files: list[Path]) -> list[Path]:
    return [
        file
        for file in files
        if file.suffix.lower() in TRANSCRIPT_SUFFIXES
        and not _folded(file.name).endswith(_OWN_SUFFIXES)
    ]
