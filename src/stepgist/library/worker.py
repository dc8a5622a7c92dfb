"""Summarizing one video, with the pictures that its result shows."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL.Image import Image

from stepgist.errors import InputError, StepgistError
from stepgist.library.jobs import Job
from stepgist.library.versions import Version
from stepgist.media.container import Media
from stepgist.media.frames import pictures_at
from stepgist.records import ModelInfo, Summary
from stepgist.summarizing.inputs import Input, Request

_PICTURE_SIZE = (480, 480)


class Task(NamedTuple):
    """`files` are those that a kept result depends on."""

    item: Input
    files: list[Path]


class Outcome(NamedTuple):
    """`pictures` are JPEG files: the thumbnail at 0, and each key frame at its step's number."""

    summary: Summary
    pictures: dict[int, bytes]
    versions: list[Version]


@dataclass(frozen=True)
class SummarizeJob(Job[Task, Outcome]):
    model: ModelInfo
    request: Request
    speech_model: str
    device: str
    cache: bool
    with_pictures: bool

    def start(self) -> Callable[[Task], Outcome]:
        from stepgist.summarizing.summarizer import Summarizer

        summarizer = Summarizer(
            self.model.name, speech_model=self.speech_model, device=self.device, cache=self.cache
        )

        def work(task: Task) -> Outcome:
            # Taken first, so that a file that changes meanwhile is done again.
            versions = [Version.of(file) for file in task.files if file.is_file()]
            summary, media = summarizer.tell(task.item, self.request)
            pictures = _pictures(summary, media) if media and self.with_pictures else {}
            return Outcome(summary, pictures, versions)

        return work

    def failed(self, task: Task, error: StepgistError | OSError) -> Outcome:
        return Outcome(task.item.failed(error, self.model), {}, [])

    def name(self, task: Task) -> str:
        return task.item.source


def _pictures(summary: Summary, media: Media) -> dict[int, bytes]:
    if not media.frame_times:
        return {}
    steps = enumerate(summary.steps, 1)
    times = {number: step.frame_time for number, step in steps if step.frame_time is not None}
    # Openings are often black or a logo, and the middle shows the subject.
    times[0] = sorted(times.values())[len(times) // 2] if times else media.duration / 2
    numbers = sorted(times, key=times.__getitem__)
    try:
        pictures = pictures_at(media, [times[number] for number in numbers])
        return dict(zip(numbers, map(_jpeg, pictures), strict=True))
    except InputError:
        return {}


def _jpeg(picture: Image) -> bytes:
    picture.thumbnail(_PICTURE_SIZE)
    picture.save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()
