"""Downloads an address that the user typed as an input, through yt-dlp."""

import logging
import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock
from pydantic import TypeAdapter

from stepgist.errors import InputError
from stepgist.progress import meter
from stepgist.storage import fingerprint, write_bytes
from stepgist.summarizing.inputs import Input, file_input

_NAMES = TypeAdapter(list[str])
_CHATTER = re.compile(r"\x1b\[[\d;]*m|ERROR: |; please report this issue.*", re.DOTALL)


def is_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def fetch(address: str, downloads: Path) -> list[Input]:
    """The address's video, or a playlist's videos. What `downloads` has is not fetched again."""
    shown = re.sub(r"(?<=//)[^/]*@", "", address, count=1)
    folder = downloads / fingerprint(address)[:16]
    try:
        files, failures = _files(address, folder)
    except InputError as error:
        files, failures = [], [str(error)]
    failed = file_input(Path(), name=shown)._replace(source=shown)
    return [
        *(file_input(file)._replace(source=shown) for file in files),
        *(
            failed._replace(failure=InputError(f"{shown}: {cause}", code="not-fetched"))
            for cause in (failure.replace(address, shown) for failure in failures)
        ),
    ]


def _files(address: str, folder: Path) -> tuple[list[Path], list[str]]:
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        done = folder / ".fetched.json"
        files = (
            [folder / n for n in _NAMES.validate_json(done.read_bytes())] if done.exists() else []
        )
        if files and all(file.exists() for file in files):
            return files, []
        files, failures = _download(address, folder)
        if not failures:
            write_bytes(done, _NAMES.dump_json([file.name for file in files]))
        return files, failures


class _Errors:
    """yt-dlp's logger."""

    def __init__(self) -> None:
        self.causes: list[str] = []

    def debug(self, message: str) -> None:
        logging.getLogger("stepgist").debug(message)

    warning = debug

    def error(self, message: str) -> None:
        self.causes.append(f"cannot be fetched ({_CHATTER.sub('', message)}). Check the address.")


def _download(address: str, folder: Path) -> tuple[list[Path], list[str]]:
    if not find_spec("yt_dlp"):
        raise InputError('an address needs the web extra. Install it: pip install ".[web]"')
    from yt_dlp import YoutubeDL

    errors, files = _Errors(), list[str]()
    with meter(f"Fetching from {urlsplit(address).hostname}") as report:

        def show(status: dict[str, Any]) -> None:
            if total := status.get("total_bytes") or status.get("total_bytes_estimate"):
                report(status.get("downloaded_bytes", 0) / total)

        def refuse_live(video: dict[str, Any], *, incomplete: bool = False) -> str | None:
            return "It is live" if video.get("is_live") else None

        options = {
            "paths": {"home": str(folder)},
            "outtmpl": "%(title).120B [%(id).60B].%(ext)s",
            # Only the ffmpeg command can join separate picture and sound.
            "format": "bv*+ba/b" if shutil.which("ffmpeg") else "b/ba",
            "format_sort": ["res:720", "vcodec:h264"],
            "writesubtitles": True,
            "subtitleslangs": ["en", "en-US", "en-GB"],
            "noplaylist": True,
            "match_filter": refuse_live,
            "ignoreerrors": "only_download",
            "cachedir": False,
            "logger": errors,
            "progress_hooks": [show],
            "post_hooks": [files.append],
        }
        with YoutubeDL(options) as downloader:
            downloader.download([address])
    nothing = [] if files else ["has no finished video. Check the address."]
    return list(map(Path, files)), errors.causes or nothing
