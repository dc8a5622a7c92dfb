"""An output folder, which remembers what each of its results was made from."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from stepgist.library.versions import Version
from stepgist.library.worker import Outcome, Task
from stepgist.output.files import is_foreign, is_whole, read_result, save_result
from stepgist.output.index import Entry, check_index, save_index
from stepgist.records import Summary
from stepgist.storage import fingerprint, sweep, write_text
from stepgist.summarizing.inputs import Input, numbered


class _Receipt(BaseModel):
    """Paths start at the output folder. `stamp` is empty until all the result's files are there."""

    id: str
    origin: str
    video: str | None
    stamp: str = ""
    versions: list[Version] = []

    def to_json(self) -> str:
        # Not pydantic's own, which refuses file names that are not valid Unicode.
        return json.dumps(self.model_dump())


class Shelf:
    """`settings` is a hash of all that a result depends on, apart from its input."""

    def __init__(self, folder: Path, settings: str) -> None:
        check_index(folder)
        self._folder, self._settings = folder, settings
        self._real, self._receipts = folder.resolve(), folder / ".stepgist"
        self._receipts.mkdir(parents=True, exist_ok=True)
        sweep(folder)

    def placed(self, task: Task, taken: set[str]) -> Task:
        """The task under an id whose files hold nothing else: another video's result, or a note."""
        for name in numbered(task.item.record.id):
            named = task._replace(item=task.item.named(name))
            is_free = name == task.item.record.id or name.casefold() not in taken
            if is_free and self._may_write(named):
                taken.add(name.casefold())
                return named
        raise AssertionError

    def _may_write(self, task: Task) -> bool:
        path = self._path(task.item)
        if not path.exists() and not is_foreign(task.item.record.id, self._folder):
            return True
        # Read only now: another run writes its receipt first, and then its files.
        if (receipt := self._receipt(path)) is None:
            return not is_foreign(task.item.record.id, self._folder)
        return (
            receipt.origin == self._origin(task.item)
            or not (self._folder / receipt.origin).exists()
            or self._versions(task, receipt) is not None
        )

    def kept(self, task: Task, model_name: str) -> Summary | None:
        """The result of an earlier run, if nothing that it depends on has changed."""
        receipt = self._receipt(self._path(task.item))
        versions = self._versions(task, receipt) if receipt else None
        if versions is None or not (saved := read_result(task.item.record.id, self._folder)):
            return None
        result = task.renamed(saved, model_name)
        if not is_whole(saved, self._folder):
            return None
        if result != saved:
            save_result(result, self._folder)
        if (present := self._receipt_for(task, versions)) != receipt:
            write_text(self._path(task.item), present.to_json())
        return result

    def save(self, task: Task, outcome: Outcome) -> Summary:
        """A failure is not saved, so an earlier result stays, and the next run tries again."""
        if outcome.summary.error:
            return outcome.summary
        path, receipt = self._path(task.item), self._receipt_for(task, outcome.versions)
        write_text(path, receipt.model_copy(update={"stamp": ""}).to_json())
        result = save_result(outcome.summary, self._folder, outcome.pictures)
        write_text(path, receipt.to_json())
        return result

    @contextmanager
    def claim(self, task: Task, *, wait: bool) -> Iterator[bool]:
        """Yield whether no other run is at work on this id. A killed run's claim ends with it."""
        lock = FileLock(self._path(task.item).with_suffix(".lock"))
        with suppress(Timeout):
            lock.acquire(blocking=wait)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def write_index(self, failures: Iterable[Summary]) -> None:
        """List every result in the folder, whichever run made it, and this run's failures."""
        with FileLock(self._receipts / "index.lock"):
            entries = {}
            for receipt in filter(None, map(self._receipt, self._receipts.glob("[!.]*.json"))):
                if result := read_result(receipt.id, self._folder):
                    entries[receipt.id] = Entry.of(result, receipt.video)
            entries |= {failure.id: Entry.of(failure, None) for failure in failures}
            save_index(entries.values(), self._folder)

    def _versions(self, task: Task, receipt: _Receipt) -> list[Version] | None:
        if receipt.stamp != task.stamp(self._settings) or len(receipt.versions) != len(task.files):
            return None
        found = [
            known.confirmed(file) for known, file in zip(receipt.versions, task.files, strict=True)
        ]
        return list(filter(None, found)) if all(found) else None

    def _receipt_for(self, task: Task, versions: list[Version]) -> _Receipt:
        record = task.item.record
        return _Receipt(
            id=record.id,
            origin=self._origin(task.item),
            video=self._relative(record.video) if record.video else None,
            stamp=task.stamp(self._settings),
            versions=versions,
        )

    def _origin(self, item: Input) -> str:
        return self._relative(item.record.video or item.record.subtitles or Path(item.source))

    def _relative(self, path: Path) -> str:
        real = Path(os.path.realpath(path.parent), path.name)
        same_drive = real.drive == self._real.drive
        return Path(os.path.relpath(real, self._real) if same_drive else real).as_posix()

    def _path(self, item: Input) -> Path:
        return self._receipts / f"{fingerprint(item.record.id.casefold())[:32]}.json"

    @staticmethod
    def _receipt(path: Path) -> _Receipt | None:
        try:
            return _Receipt.model_validate(json.loads(path.read_bytes()))
        except (OSError, ValueError):
            return None
