"""Summarizes many inputs, and only those that are new or changed if there is an output folder."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from stepgist.errors import StorageError
from stepgist.library.cluster import Cluster
from stepgist.library.isolation import Isolated
from stepgist.library.shelf import Shelf
from stepgist.library.worker import Outcome, SummarizeJob, Task
from stepgist.media.sidecars import SidecarFinder
from stepgist.progress import time_left
from stepgist.records import Summary
from stepgist.storage import cache_folder, fingerprint, sweep
from stepgist.summarizing.inputs import Input

_log = logging.getLogger("stepgist")
_SECONDS_BETWEEN_INDEXES = 60


def summarize_library(
    items: Sequence[Input], job: SummarizeJob, output: Path | None, cluster: Cluster | None
) -> Iterator[Summary]:
    """Kept results come first, and then each new one as it is ready."""
    if output is None:
        yield from _Batch(job, None, cluster).run([Task(item, []) for item in items])
        return
    listener = Path(job.speech_model).expanduser() / "model.safetensors"
    listener_age = listener.stat().st_mtime_ns if listener.exists() else None
    settings = (
        version("stepgist"),
        job.model.revision,
        job.speech_model,
        listener_age,
        job.request,
    )
    shelf, finder = Shelf(output, fingerprint(*settings)), SidecarFinder()
    taken = {item.record.id.casefold() for item in items}
    tasks = [shelf.placed(Task(item, _files_of(item, finder)), taken) for item in items]
    failures, due = [], time.monotonic() + _SECONDS_BETWEEN_INDEXES
    try:
        for result in _Batch(job, shelf, cluster).run(tasks):
            failures += [result] if result.error else []
            yield result
            if (now := time.monotonic()) > due:
                shelf.write_index(failures)
                # A large index is written less often.
                due = now + max(_SECONDS_BETWEEN_INDEXES, 50 * (time.monotonic() - now))
    except BaseException:
        with suppress(StorageError, OSError):
            shelf.write_index(failures)
        raise
    shelf.write_index(failures)


def _files_of(item: Input, finder: SidecarFinder) -> list[Path]:
    record = item.record
    has_words = record.transcript or record.segments or record.subtitles
    beside = [s.path for s in finder.beside(record.video)] if record.video and not has_words else []
    named = (record.video, record.subtitles, record.features, *record.frames)
    return [file for file in (*named, *beside) if file]


class _Batch:
    def __init__(self, job: SummarizeJob, shelf: Shelf | None, cluster: Cluster | None) -> None:
        self._job, self._shelf, self._cluster = job, shelf, cluster

    def run(self, tasks: Sequence[Task]) -> Iterator[Summary]:
        waiting = []
        for task in tasks:
            if task.item.failure:
                yield task.item.failed(task.item.failure, self._job.model)
            elif kept := self._kept(task):
                yield kept
            else:
                waiting.append(task)
        if not waiting:
            return
        if self._job.cache:
            sweep(cache_folder())
        began = time.monotonic()
        results = self._on_ray(waiting, self._cluster) if self._cluster else self._here(waiting)
        for done, result in enumerate(results, 1):
            yield result
            if done < len(waiting):
                left = time_left(began, done, len(waiting) - done)
                _log.info("%d of %d done, %s", done, len(waiting), left)

    def _kept(self, task: Task) -> Summary | None:
        return (
            self._shelf.kept(task, self._job.model.name)
            if self._shelf and self._job.cache
            else None
        )

    def _here(self, tasks: Sequence[Task]) -> Iterator[Summary]:
        with Isolated(self._job) as isolated:

            def work(task: Task) -> Outcome:
                _log.info("%s: summarizing", task.item.record.id)
                return isolated(task)

            if self._shelf is None:
                yield from (work(task).summary for task in tasks)
                return
            # What another run is at work on goes to the back of the queue.
            queue = [(task, False) for task in tasks]
            for task, wait in queue:
                with self._shelf.claim(task, wait=wait) as is_ours:
                    result = is_ours and (self._kept(task) or self._shelf.save(task, work(task)))
                if isinstance(result, Summary):
                    yield result
                else:
                    queue.append((task, True))

    def _on_ray(self, tasks: Sequence[Task], cluster: Cluster) -> Iterator[Summary]:
        for task, outcome in cluster.run(self._job, tasks, self._job.device):
            result = outcome.summary
            if self._shelf:
                with self._shelf.claim(task, wait=True):
                    result = self._shelf.save(task, outcome)
            yield result
