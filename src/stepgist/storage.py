"""Atomic writes, and the cache that is keyed by content and settings."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import platformdirs

T = TypeVar("T")


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `target` only once it is written whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as scratch:
        scratch.write_text(text, encoding="utf-8")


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
