"""Atomic writes, and the cache that is keyed by content and settings."""

import hashlib
import json
import logging
import os
import platform
import re
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import platformdirs
import psutil
from filelock import FileLock

from stepgist.errors import StorageError

T = TypeVar("T")


# A scratch file names the machine and the process that are writing it.
_MACHINE = hashlib.sha256(platform.node().encode()).hexdigest()[:8]
_SCRATCH = re.compile(r"\.partial-([0-9a-f]{8})-(\d+)-[0-9a-f]{32}")
_DAY_SECONDS = 86_400
CACHE_KINDS = ("transcripts", "features", "pixels", "results", "speech-models", "graphs")
_ENTRY = re.compile(r"[0-9a-f]{40,64}(\.json|\.npy|\.lock|\.partial)?")


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `target` only once it is written whole."""
    scratch = target.with_name(
        f".partial-{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex}{target.suffix}"
    )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise unwritable(target, error) from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def unwritable(target: object, error: OSError) -> StorageError:
    return StorageError(
        f"{target}: cannot be written ({error.strerror or error}). "
        "Free some disk space or check the permissions, and run the command again."
    )


def sweep(folder: Path) -> None:
    """Delete the scratch files that killed processes left below `folder`."""
    for parent, _, names in os.walk(folder):
        for found in filter(None, map(_SCRATCH.match, names)):
            path = Path(parent, found.string)
            with suppress(OSError):
                is_orphan = found[1] == _MACHINE and not _is_running(int(found[2]))
                if is_orphan or time.time() - path.stat().st_mtime > _DAY_SECONDS:
                    path.unlink()


def _is_running(process: int) -> bool:
    try:
        return bool(psutil.Process(process).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def write_bytes(target: Path, data: bytes) -> None:
    with atomic_path(target) as scratch:
        scratch.write_bytes(data)


def write_text(target: Path, text: str) -> None:
    write_bytes(target, text.encode())


def write_json_lines(target: Path, rows: Iterable[object]) -> None:
    write_text(target, "".join(json.dumps(row) + "\n" for row in rows))


def content_hash(path: Path) -> str:
    status = path.stat()
    return _hash_file(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1024)
def _hash_file(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*parts: object) -> str:
    """A stable hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def cache_folder() -> Path:
    return Path(os.environ.get("STEPGIST_CACHE") or platformdirs.user_cache_dir("stepgist"))


def prepared(name: str, what: str, prepare: Callable[[Path], None]) -> Path:
    """The cache's folder `name`, which `prepare` fills once, however many processes ask for it."""
    folder = cache_folder() / name
    if folder.exists():
        return folder
    scratch = folder.with_suffix(".partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            logging.getLogger("stepgist").info("Preparing %s, which is needed only once", what)
            # The lock is held, so whatever is here was left by a killed run.
            shutil.rmtree(scratch, ignore_errors=True)
            try:
                scratch.mkdir()
                prepare(scratch)
                scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return folder


def cache_entries(kind: str) -> list[Path]:
    """Only files with names of ours, as the user may have named a folder that holds others."""
    entries = [path for path in (cache_folder() / kind).glob("*") if _ENTRY.fullmatch(path.name)]
    return [file for entry in entries for file in (entry, *entry.glob("*")) if file.is_file()]


def clear_cache() -> None:
    for kind in CACHE_KINDS:
        sweep(cache_folder() / kind)
        files = cache_entries(kind)
        for file in files:
            file.unlink(missing_ok=True)
        for folder in {file.parent for file in files}:
            with suppress(OSError):
                folder.rmdir()


@dataclass(frozen=True)
class Cache:
    """Results on disk. A disabled cache neither reads nor writes."""

    enabled: bool = True

    def get(
        self,
        name: str,
        compute: Callable[[], T],
        read: Callable[[Path], T],
        write: Callable[[Path, T], object],
    ) -> T:
        """The value stored under the relative path `name`, computed first if need be."""
        if not self.enabled:
            return compute()
        path = cache_folder() / name
        if not path.exists():
            value = compute()
            with atomic_path(path) as scratch:
                write(scratch, value)
        return read(path)
