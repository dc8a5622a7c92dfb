"""The one batch loop, for the command, the Python API and Ray: it does what is new or changed."""

import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from stepgist.errors import StorageError
from stepgist.inputs.expansion import Input
from stepgist.library.cluster import Cluster
from stepgist.library.isolation import Isolated
from stepgist.library.output_folder import OutputFolder
from stepgist.library.result_cache import ResultCache
from stepgist.library.worker import GroupJob, Outcome, SummarizeJob, Task
from stepgist.media.chapter_marks import info_json_path
from stepgist.results import Summary
from stepgist.runtime.devices import may_use_gpu, uses_onnx
from stepgist.runtime.progress import time_left
from stepgist.runtime.storage import cache_folder, fingerprint, sweep
from stepgist.transcripts.sidecars import SidecarFinder

_log = logging.getLogger("stepgist")
# Raise this when the same input, model and settings would give another result.
_VERSION = 5
# A long run's index is brought up to date this often, so that its results can be browsed.
_SECONDS_BETWEEN_INDEXES = 60
# A large index is written less often, to take at most this share of the time.
_INDEX_TIME_SHARE = 1 / 50
# This many videos are summarized together, as one leaves a GPU idle while it is decoded.
_VIDEOS_ON_A_GPU = 4

# Summarizes a group of tasks: a `GroupJob` in this process, or `Isolated` in another.
Worker = Callable[[Sequence[Task]], list[Outcome]]


def _log_start(item: Input) -> None:
    _log.info("%s: summarizing", item.record.id)


def summarize_library(
    items: Sequence[Input],
    job: SummarizeJob,
    output: Path | None = None,
    *,
    worker: Worker | Cluster | None = None,
    keep_results: bool = True,
    accept_new: bool = False,
    on_start: Callable[[Input], object] = _log_start,
) -> Generator[Summary, None, None]:
    """One result an input: kept ones first, and then each new one as it is ready.

    Any thread may run it. Closing the generator ends the run, and writes the folder's index.

    Args:
        items: The inputs, from `expand`.
        job: The models and options.
        output: The output folder, if the results are to be saved there with their pictures.
        worker: Where the models run. By default a worker process lives as long as this call.
            A caller keeps the models loaded by passing its own `Isolated(GroupJob(job))`.
        keep_results: Without `output`: whether the cache holds whole results. If not, the
            results come in the order of `items`.
        accept_new: Whether an input's newer result replaces the one that a person edited.
        on_start: Called with each input as work on it begins, except on Ray.
    """
    finder = SidecarFinder()
    tasks = [Task(item, _files_of(item, finder), output is not None) for item in items]
    if output is None:
        store = ResultCache(_settings_hash(job), job.model.name) if keep_results else None
        yield from _Batch(job, store, worker, on_start).run(tasks)
    else:
        folder = OutputFolder(output, _settings_hash(job), job.model, accept_new=accept_new)
        yield from _indexed(_Batch(job, folder, worker, on_start).run(folder.open(tasks)), folder)


def _settings_hash(job: SummarizeJob) -> str:
    """Of all that a result depends on, apart from its input."""
    speech_weights = Path(job.speech_model).expanduser() / "model.safetensors"
    return fingerprint(
        version("stepgist"),
        _VERSION,
        uses_onnx("cpu"),
        job.model.revision,
        job.speech_model,
        speech_weights.stat().st_mtime_ns if speech_weights.exists() else None,
        job.request.key(),
    )


def _indexed(
    results: Generator[Summary, None, None], folder: OutputFolder
) -> Generator[Summary, None, None]:
    """`results`, with the folder's index written now and then, and however the run ends."""
    failures, due = [], time.monotonic() + _SECONDS_BETWEEN_INDEXES
    try:
        for result in results:
            failures += [result] if result.error else []
            yield result
            if (now := time.monotonic()) > due:
                folder.write_index(failures)
                spent = time.monotonic() - now
                due = now + max(_SECONDS_BETWEEN_INDEXES, spent / _INDEX_TIME_SHARE)
    except BaseException:
        # The worker ends first, as a large index takes a while.
        results.close()
        with suppress(StorageError, OSError):
            folder.write_index(failures)
        raise
    folder.write_index(failures)


def _files_of(item: Input, finder: SidecarFinder) -> list[Path]:
    record = item.record
    beside = []
    if record.video and not record.has_transcript:
        beside = [sidecar.path for sidecar in finder.beside(record.video)]
    # It holds the author's chapter marks.
    with suppress(OSError, ValueError):
        if record.video and (info := info_json_path(record.video)).is_file():
            beside.append(info)
    named = (record.video, record.subtitles, record.features, *record.frames)
    return [file for file in (*named, *beside) if file]


@dataclass(frozen=True)
class _Batch:
    job: SummarizeJob
    store: OutputFolder | ResultCache | None
    worker: Worker | Cluster | None
    on_start: Callable[[Input], object]

    def run(self, tasks: Sequence[Task]) -> Generator[Summary, None, None]:
        waiting = []
        for task in tasks:
            if self.store and task.item.failure:
                yield task.item.failed(task.item.failure, self.job.model)
            elif kept := self._kept(task):
                yield kept
            else:
                waiting.append(task)
        if not waiting:
            return
        if self.store and self.job.cache:
            sweep(cache_folder())
        began = time.monotonic()
        with closing(self._summarize(waiting)) as results:
            for done, result in enumerate(results, 1):
                yield result
                if done < len(waiting):
                    left = time_left(began, done, len(waiting) - done)
                    _log.info("%d of %d done, %s", done, len(waiting), left)

    def _summarize(self, tasks: Sequence[Task]) -> Generator[Summary, None, None]:
        if isinstance(self.worker, Cluster):
            yield from self._on_ray(tasks, self.worker)
        elif self.worker:
            yield from self._in_groups(tasks, self.worker)
        else:
            with Isolated(GroupJob(self.job)) as worker:
                yield from self._in_groups(tasks, worker)

    def _in_groups(self, tasks: Sequence[Task], worker: Worker) -> Iterator[Summary]:
        size = _VIDEOS_ON_A_GPU if may_use_gpu(self.job.device) else 1
        queue = deque((tasks[n : n + size], False) for n in range(0, len(tasks), size))
        while queue:
            group, wait = queue.popleft()
            results, claimed = [], []
            with ExitStack() as claims:
                for task in group:
                    if not claims.enter_context(self._claim(task, wait=wait)):
                        # What another run is at work on goes to the back of the queue.
                        queue.append(([task], True))
                    elif kept := self._kept(task):
                        results.append(kept)
                    else:
                        self.on_start(task.item)
                        claimed.append(task)
                if outcomes := claimed and worker(claimed):
                    results += map(self._save, claimed, outcomes)
                else:
                    # Alone, each shows whether it made the group fail.
                    queue.extendleft(([task], False) for task in reversed(claimed))
            yield from results

    def _on_ray(self, tasks: Sequence[Task], cluster: Cluster) -> Iterator[Summary]:
        for task, outcome in cluster.run(self.job, tasks, self.job.device):
            with self._claim(task, wait=True):
                result = self._save(task, outcome)
            yield result

    def _kept(self, task: Task) -> Summary | None:
        return self.store.kept(task) if self.store and self.job.cache else None

    def _claim(self, task: Task, *, wait: bool) -> AbstractContextManager[bool]:
        """Only an output folder is shared with other runs."""
        if isinstance(self.store, OutputFolder):
            return self.store.claim(task, wait=wait)
        return nullcontext(True)

    def _save(self, task: Task, outcome: Outcome) -> Summary:
        return self.store.save(task, outcome) if self.store else outcome.summary
