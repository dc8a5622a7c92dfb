"""Summarizes many inputs, and only those that are new or changed if there is an output folder."""

import logging
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path

from stepgist.devices import is_quick, may_use_gpu
from stepgist.errors import StorageError
from stepgist.library.cluster import Cluster
from stepgist.library.isolation import Isolated
from stepgist.library.recent import Recent
from stepgist.library.shelf import Shelf
from stepgist.library.worker import GroupJob, SummarizeJob, Task
from stepgist.progress import time_left
from stepgist.records import Summary
from stepgist.storage import cache_folder, fingerprint, sweep
from stepgist.summarizing.inputs import Input
from stepgist.transcripts.sidecars import SidecarFinder

_log = logging.getLogger("stepgist")
# Raise this when the same input, model and settings would give another result.
_VERSION = 4
_SECONDS_BETWEEN_INDEXES = 60
_VIDEOS_ON_A_GPU = 4


def summarize_library(
    items: Sequence[Input], job: SummarizeJob, output: Path | None, cluster: Cluster | None
) -> Iterator[Summary]:
    """Kept results come first, and then each new one as it is ready."""
    listener = Path(job.speech_model).expanduser() / "model.safetensors"
    listener_age = listener.stat().st_mtime_ns if listener.exists() else None
    settings = (
        version("stepgist"),
        _VERSION,
        is_quick("cpu"),
        job.model.revision,
        job.speech_model,
        listener_age,
        job.request,
    )
    finder = SidecarFinder()
    tasks = [Task(item, _files_of(item, finder)) for item in items]
    if output is None:
        yield from _Batch(job, Recent(fingerprint(*settings)), cluster).run(tasks)
        return
    shelf, taken = Shelf(output, fingerprint(*settings)), {i.record.id.casefold() for i in items}
    tasks = [shelf.placed(task, taken) for task in tasks]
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
    def __init__(self, job: SummarizeJob, store: Shelf | Recent, cluster: Cluster | None) -> None:
        self._job, self._store, self._cluster = job, store, cluster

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
        return self._store.kept(task, self._job.model.name) if self._job.cache else None

    def _here(self, tasks: Sequence[Task]) -> Iterator[Summary]:
        size = _VIDEOS_ON_A_GPU if may_use_gpu(self._job.device) else 1
        queue = deque((tasks[n : n + size], False) for n in range(0, len(tasks), size))
        with Isolated(GroupJob(self._job)) as isolated:
            while queue:
                group, wait = queue.popleft()
                results, ours = [], []
                with ExitStack() as claims:
                    for task in group:
                        if not claims.enter_context(self._store.claim(task, wait=wait)):
                            # What another run is at work on goes to the back of the queue.
                            queue.append(([task], True))
                        elif kept := self._kept(task):
                            results.append(kept)
                        else:
                            _log.info("%s: summarizing", task.item.record.id)
                            ours.append(task)
                    if outcomes := ours and isolated(ours):
                        results += map(self._store.save, ours, outcomes)
                    else:
                        # Alone, each shows whether it made the group fail.
                        queue.extendleft(([task], False) for task in reversed(ours))
                yield from results

    def _on_ray(self, tasks: Sequence[Task], cluster: Cluster) -> Iterator[Summary]:
        for task, outcome in cluster.run(self._job, tasks, self._job.device):
            with self._store.claim(task, wait=True):
                result = self._store.save(task, outcome)
            yield result
