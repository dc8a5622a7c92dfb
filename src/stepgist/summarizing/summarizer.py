"""The `Summarizer`: keeps the models loaded, and tells what each input teaches."""

import logging
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from stepgist.datasets.loading import frames_of, transcript_of
from stepgist.datasets.manifest import check_files, is_manifest
from stepgist.devices import choose_device
from stepgist.errors import InputError, ModelError, UsageError
from stepgist.media.container import Media, probe
from stepgist.models.folder import READY, open_folder
from stepgist.models.model import Draft, Model
from stepgist.perception.perceiver import Perceiver
from stepgist.records import Frames, Notice, Step, Summary, Transcript
from stepgist.settings import DEFAULT_SPEECH_MODEL, FEATURE_FILES
from stepgist.summarizing.composing import compose
from stepgist.summarizing.inputs import Input, expand, file_input

_log = logging.getLogger("stepgist")

# With less to go on than its own summary's length, a model fills the gap with invention.
MIN_WORDS = 20


class Summarizer:
    """A trained model with its speech and frame models, each loaded when first needed."""

    def __init__(
        self,
        model: str | Path = READY,
        *,
        speech_model: str = DEFAULT_SPEECH_MODEL,
        device: str = "auto",
        cache: bool = True,
    ) -> None:
        self._folder, self._device = open_folder(model), choose_device(device)
        self._info = self._folder.info
        self._perceiver = Perceiver(
            self._folder.recipe.frames, speech_model=speech_model, device=self._device, cache=cache
        )

    @cached_property
    def _model(self) -> Model:
        tower = self._perceiver.tower_to_train() if self._folder.recipe.has_vision else None
        return Model.load(self._folder, self._device, tower)

    def summarize(
        self,
        source: str | Path,
        *,
        transcript: str | Path | None = None,
        language: str | None = None,
    ) -> Summary:
        """Summarize a video, audio, subtitle or text file. Raises `StepgistError` if that fails.

        `transcript` is a subtitle or text file to use instead of the video's own words.
        `language` is the spoken language's code, which is otherwise detected.
        """
        return self._summarize(_single(Path(source), transcript), language)

    def summarize_all(
        self,
        sources: Iterable[str | Path],
        *,
        transcript: str | Path | None = None,
        language: str | None = None,
    ) -> Iterator[Summary]:
        """One result per file, folder entry or manifest record. A failure sets its `error`."""
        paths = [Path(source) for source in sources]
        if transcript is not None and len(paths) != 1:
            raise UsageError("A transcript belongs to one video. Name exactly one.")
        for item in expand(paths) if transcript is None else [_single(paths[0], transcript)]:
            try:
                yield self._summarize(item, language)
            except (InputError, ModelError) as error:
                failure = Notice(code=error.code, message=str(error))
                yield Summary(
                    source=item.source, id=item.record.id, model=self._info, error=failure
                )

    def _summarize(self, item: Input, language: str | None) -> Summary:
        if item.failure:
            raise item.failure
        record = item.record
        media = probe(record.video) if record.video else None
        if media:
            _log.info("%s: listening", record.id)
        transcript = transcript_of(record, media, self._perceiver, language)
        warnings = list(_input_warnings(media, transcript))
        draft = Draft()
        if len(transcript.text.split()) >= MIN_WORDS:
            frames = self._look(item, media, warnings)
            _log.info("%s: writing", record.id)
            draft = compose(self._model, transcript, frames)
            if not draft.summary:
                message = "The model wrote no summary. Train it for longer, or use another."
                warnings.append(Notice(code="no-summary", message=message))
        else:
            warnings.append(_why_silent(media, transcript))
        duration = (
            media.duration if media else max((s.end for s in transcript.segments), default=None)
        )
        return Summary(
            source=item.source,
            id=record.id,
            model=self._info,
            warnings=warnings,
            duration=duration and round(duration, 3),
            title=draft.title or None,
            summary=draft.summary or None,
            steps=[Step(text=step) for step in draft.steps],
            transcript=transcript,
        )

    def _look(self, item: Input, media: Media | None, warnings: list[Notice]) -> Frames | None:
        recipe, record = self._folder.recipe, item.record
        has_pictures = record.frames or (media and media.frame_times)
        if not recipe.has_vision or not (has_pictures or record.features):
            return None
        if recipe.frames.encoder == FEATURE_FILES and not record.features:
            message = (
                "The pictures were not used: this model reads features from a manifest's files."
            )
            warnings.append(Notice(code="frames-unused", message=message))
            return None
        check_files([record])
        _log.info("%s: looking at its frames", record.id)
        return frames_of(record, media, self._perceiver)


def _single(path: Path, transcript: str | Path | None) -> Input:
    if path.is_dir() or is_manifest(path):
        raise UsageError(f"{path}: stands for several videos, where one file is needed. Name one.")
    return file_input(path, None if transcript is None else Path(transcript))


def _input_warnings(media: Media | None, transcript: Transcript) -> Iterator[Notice]:
    if media and media.is_truncated:
        yield Notice(
            code="truncated",
            message=f"The file ends at {media.duration:.0f} s of {media.stated_duration:.0f} s. "
            "Download or copy it again to summarize the rest.",
        )
    if transcript.origin == "speech" and transcript.language != "en":
        yield Notice(
            code="translated",
            message=f"The speech ({transcript.language}) was translated to English, which can "
            "change its meaning. If it is English, set the language to en.",
        )


def _why_silent(media: Media | None, transcript: Transcript) -> Notice:
    if transcript.text:
        code, cause = "too-few-words", f"It has fewer than {MIN_WORDS} words"
    elif transcript.origin == "file" or media is None:
        code, cause = "no-speech", "The transcript is empty"
    elif media.audio is None:
        code, cause = "no-audio", "It has no sound and no subtitles"
    else:
        code, cause = "no-speech", "No speech was heard"
    return Notice(
        code=code, message=f"{cause}, so there is no summary. Give a transcript if you have one."
    )
