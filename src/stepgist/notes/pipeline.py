"""From a record to its `Summary`: transcript and pictures, then notes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from stepgist.errors import InputError, StorageError
from stepgist.inputs.expansion import Input, Request
from stepgist.inputs.loading import frames_of, plan_transcript
from stepgist.inputs.manifest import Record
from stepgist.inputs.media_reader import MediaReader
from stepgist.inputs.writer_choice import WriterChoice
from stepgist.media.chapter_marks import chapter_marks
from stepgist.media.container import Media, probe
from stepgist.notes import notices
from stepgist.notes.lesson import Lesson, Notes
from stepgist.notes.loading import check_can_load, load_tagger, load_writer
from stepgist.notes.model_folder import ModelFolder, open_folder
from stepgist.notes.pointer.tagger import Tagger
from stepgist.notes.screen_notes import with_exact_forms, with_screen
from stepgist.notes.seq2seq.generator import TextGenerator
from stepgist.notes.writers.generated import GeneratedStepsWriter
from stepgist.notes.writers.pointed import PointedWriter
from stepgist.notes.writers.protocol import Writer
from stepgist.notes.writers.served.writer import ServedWriter
from stepgist.notes.writers.speechless import notes_without_speech
from stepgist.results import Frames, Notice, Summary, Transcript
from stepgist.runtime import limits
from stepgist.runtime.chat import ChatClient
from stepgist.runtime.devices import choose_device, uses_onnx
from stepgist.runtime.threads import loaded_once, run_in_thread
from stepgist.settings import FEATURE_FILES, Length
from stepgist.transcripts.choosing import has_enough_words, not_english, word_count
from stepgist.transcripts.language import foreign_language
from stepgist.transcripts.pending import PendingTranscript
from stepgist.vision.screen.menus import read_popup
from stepgist.vision.screen.values import Screen
from stepgist.vision.spelling import with_names_mended

# Each part of a long video needs frames of its own.
_SECONDS_A_FRAME = 6


class _Pictures(NamedTuple):
    frames: Frames | None = None
    warnings: Sequence[Notice] = ()
    screen: Screen = Screen()


class Content(NamedTuple):
    """All that was read of one input."""

    record: Record
    media: Media | None
    lesson: Lesson
    warnings: Sequence[Notice]

    @property
    def has_words(self) -> bool:
        return has_enough_words(self.lesson.transcript)


class Pipeline:
    """A trained model with its speech and frame models, each loaded when first needed.

    Args:
        model: `ready`, or a folder that `train` wrote.
        speech_model: A Whisper model's name on the hub, or its folder.
        device: auto, cpu, cuda or cuda:N.
        cache: Whether to keep and reuse transcripts and frame features.
    """

    def __init__(
        self, model: str | Path | ModelFolder, *, speech_model: str, device: str, cache: bool
    ) -> None:
        self._folder = model if isinstance(model, ModelFolder) else open_folder(model)
        check_can_load(self._folder)
        self.model_info = self._folder.info
        self.device = choose_device(device)
        self._onnx = uses_onnx(self.device)
        self._reader = MediaReader(
            self._folder.recipe.frames,
            speech_model=speech_model,
            device=self.device,
            cache=cache,
            onnx=self._onnx,
        )

    @loaded_once
    def _generator(self) -> TextGenerator:
        return load_writer(self._folder, self.device, self._onnx, self._reader.tower_to_train)

    @loaded_once
    def _tagger(self) -> Tagger | None:
        return load_tagger(self._folder, self.device, self._onnx)

    def writer(self, length: Length) -> Writer:
        """The writer that suits the model, for notes of this `length`. It loads the model."""
        generator, encode_texts = self._generator, self._reader.encode_texts
        if self._tagger is None:
            return GeneratedStepsWriter(generator, encode_texts, length)
        return PointedWriter(self._tagger, generator, encode_texts, length)

    def summarize_batch(
        self, items: Sequence[Input], request: Request
    ) -> list[tuple[Summary, Media | None]]:
        """Each input's result, with its media file. If one input fails, its error is raised.

        Args:
            items: At least one. They are read at the same time, and written in shared batches.
            request: The options, which apply to all.
        """
        others = [run_in_thread(partial(self.read, item, request)) for item in items[1:]]
        contents = [self.read(items[0], request), *(other.result() for other in others)]
        written = self.write(contents, request.length, request.writer)
        return [
            (self._summary(item, content, notes, request), content.media)
            for item, content, notes in zip(items, contents, written, strict=True)
        ]

    def write(
        self, contents: Sequence[Content], length: Length, served: WriterChoice | None = None
    ) -> list[Notes]:
        """The notes of this `length` on each of the `contents` that `read` gave.

        The `served` model writes them, if there is one.
        """
        if served:
            return [self._served_notes(content, length, served) for content in contents]
        lessons = [content.lesson for content in contents if content.has_words]
        written = iter(self.writer(length).summarize_batch(lessons) if lessons else ())
        return [next(written) if c.has_words else self._notes_from_pictures(c) for c in contents]

    def _served_notes(self, content: Content, length: Length, served: WriterChoice) -> Notes:
        if not content.has_words:
            return self._notes_from_pictures(content)
        writer: Writer = ServedWriter(
            ChatClient(served.address, served.model),
            lambda: self._tagger,
            partial(self.writer, length),
            self._reader.encode_texts,
            length,
            served.language,
        )
        try:
            return writer.summarize_batch([content.lesson])[0]
        except InputError as error:
            raise InputError(f"{content.record.where}: {error}", code=error.code) from None

    def read(self, item: Input, request: Request) -> Content:
        """The transcript and the pictures of `item`, with the options of `request`."""
        if item.failure:
            raise item.failure
        record = item.record
        media = probe(record.video) if record.video else None
        pending, warnings = self._plan_transcript(record, media, request)
        if pending.is_slow:
            # Whisper leaves cores idle.
            in_background = run_in_thread(partial(self._pictures_and_models, record, media))
            transcript = _within_limit(pending.finish(), record)
            pictures = in_background.result()
        else:
            transcript = _within_limit(pending.finish(), record)
            pictures = self._pictures_for(transcript, record, media)
        ends = (segment.end for segment in transcript.segments)
        lesson = Lesson(
            transcript=with_names_mended(transcript, pictures.frames),
            frames=pictures.frames,
            duration=media.duration if media else max(ends, default=0),
            marks=chapter_marks(media) if media else [],
            screen=pictures.screen,
        )
        warnings += [*notices.about_input(media, transcript), *pictures.warnings]
        return Content(record, media, lesson, warnings)

    def _plan_transcript(
        self, record: Record, media: Media | None, request: Request
    ) -> tuple[PendingTranscript, list[Notice]]:
        """The speech stands in for a given transcript that the model's language rules out."""
        as_spoken = request.writer is not None
        pending = plan_transcript(
            record, media, self._reader, request.language, request.glossary, as_spoken=as_spoken
        )
        if as_spoken or not (record.has_transcript and self._folder.recipe.text.english):
            return pending, []
        language = foreign_language(_within_limit(pending.finish(), record).text)
        if not language:
            return pending, []
        refusal = not_english(record.subtitles or record.where, language)
        if media is None:
            raise refusal
        speech = self._reader.plan_speech(media, request.language, request.glossary)

        def finish() -> Transcript:
            if not (transcript := speech.finish()).text:
                raise refusal
            return transcript

        return speech._replace(finish=finish), [notices.transcript_unused(language)]

    def _pictures_and_models(self, record: Record, media: Media | None) -> _Pictures:
        """The writer loads while the pictures are read."""
        pictures = run_in_thread(partial(self._pictures, record, media))
        _ = self._generator, self._tagger
        return pictures.result()

    def _pictures_for(
        self, transcript: Transcript, record: Record, media: Media | None
    ) -> _Pictures:
        if has_enough_words(transcript):
            return self._pictures_and_models(record, media)
        if self._decodes_video(record):
            # Without speech the screen is read in full later, so it is not skimmed now.
            return self._pictures(record, media, with_screen_text=False)
        return _Pictures()

    def _pictures(
        self, record: Record, media: Media | None, *, with_screen_text: bool = True
    ) -> _Pictures:
        recipe = self._folder.recipe
        has_pictures = record.frames or (media and media.frame_times)
        if not recipe.has_vision or not (has_pictures or record.features):
            return _Pictures()
        if recipe.frames.encoder == FEATURE_FILES and not record.features:
            return _Pictures(warnings=[notices.NEEDS_FEATURE_FILES])
        apart = recipe.frames.seconds_apart or _SECONDS_A_FRAME
        at_least = int(media.duration / apart) if media else 0
        video = media if self._decodes_video(record) else None
        screen = run_in_thread(lambda: self._reader.scan_screen(video) if video else Screen())
        try:
            frames = frames_of(
                record, media, self._reader, at_least, with_screen_text=with_screen_text
            )
        except InputError:
            if record.frames or record.features:
                raise
            return _Pictures(warnings=[notices.UNDECODABLE_PICTURE])
        try:
            return _Pictures(frames, screen=screen.result())
        except StorageError:
            raise
        # The notes are worth having without the screen, whatever the decoder or OCR raised.
        except Exception as error:
            return _Pictures(frames, [notices.screen_unread(error)])

    def _decodes_video(self, record: Record) -> bool:
        """Whether the frames come from the video itself."""
        recipe = self._folder.recipe
        has_only_video = record.video and not (record.frames or record.features)
        return bool(has_only_video and recipe.has_vision and recipe.frames.encoder != FEATURE_FILES)

    def _notes_from_pictures(self, content: Content) -> Notes:
        media, frames = content.media, content.lesson.frames
        if not (media and frames and self._decodes_video(content.record)):
            return Notes()
        return notes_without_speech(self._reader.read_screen(media), self._reader.subject(frames))

    def _summary(self, item: Input, content: Content, notes: Notes, request: Request) -> Summary:
        media, lesson = content.media, content.lesson
        steps, warnings = notes.steps, list(content.warnings)
        if not (media and media.frame_times):
            steps = [step.model_copy(update={"frame_time": None}) for step in steps]
        elif any(lesson.screen):
            read = partial(read_popup, media, self._reader.ocr)
            try:
                steps = with_screen(steps, lesson.transcript, lesson.screen, read)
            # A menu's frame is decoded only now.
            except InputError as error:
                warnings.append(notices.screen_unread(error))
        chapters = [
            c.model_copy(update={"summary": c.summary and with_exact_forms(c.summary, steps)})
            for c in notes.chapters
        ]
        return Summary(
            source=item.source,
            id=item.record.id,
            model=request.credited(self.model_info),
            warnings=[*warnings, *notices.about_notes(media, lesson.transcript, notes)],
            duration=round(lesson.duration, 3) if media or lesson.transcript.segments else None,
            title=notes.title or None,
            summary=with_exact_forms(notes.summary, steps) or None,
            steps=steps,
            needs=notes.needs,
            chapters=chapters,
            slides=list(lesson.screen.slides),
            transcript=lesson.transcript,
        )


def _within_limit(transcript: Transcript, record: Record) -> Transcript:
    if word_count(transcript) > limits.WORDS:
        name = record.subtitles or record.where
        raise limits.too_large(name, f"has more than {limits.WORDS:,} words", "Split it")
    return transcript
