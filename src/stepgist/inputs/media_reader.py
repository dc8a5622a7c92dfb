"""Reads the words and pictures of media with one set of models, each loaded when first needed."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stepgist.media.container import Media
from stepgist.results import Deferred, Frames, Segment
from stepgist.runtime.storage import Cache
from stepgist.runtime.threads import loaded_once
from stepgist.settings import DEFAULT_SPEECH_MODEL, FEATURE_FILES, FrameSettings
from stepgist.transcripts.choosing import MIN_WORDS, choose_transcript
from stepgist.transcripts.pending import PendingTranscript
from stepgist.transcripts.speech.sound_tracks import plan_speech
from stepgist.vision.encoder_names import open_encoder, open_onnx_encoder
from stepgist.vision.features import Features
from stepgist.vision.screen.ocr import Ocr
from stepgist.vision.screen.scan import scan_screen
from stepgist.vision.screen.values import Screen
from stepgist.vision.screen_text import ScreenReader, TextBlock

if TYPE_CHECKING:
    from torch import nn

    from stepgist.transcripts.speech.recognizer import Recognizer


class MediaReader:
    """Speech recognition, the frame encoder and the screen reader, behind one cache.

    Args:
        frames: The frame encoder, and how frames are sampled.
        speech_model: A Whisper model's name on the hub, or its folder.
        device: cpu, cuda or cuda:N.
        cache: Whether to keep and reuse what is read.
        onnx: Whether the frame encoder runs on int8 ONNX Runtime, where it can.
    """

    def __init__(
        self,
        frames: FrameSettings,
        *,
        speech_model: str = DEFAULT_SPEECH_MODEL,
        device: str = "cpu",
        cache: bool | Cache = True,
        onnx: bool = False,
    ) -> None:
        self.settings, self._onnx = frames, onnx
        self._speech_model, self._device = speech_model, device
        self._cache = cache if isinstance(cache, Cache) else Cache(cache)
        self.ocr = Ocr()
        self._screen_reader = ScreenReader(self._cache, self.ocr)

    @loaded_once
    def _features(self) -> Features:
        on_onnx = open_onnx_encoder(self.settings) if self._onnx else None
        encoder = on_onnx or open_encoder(self.settings, self._device)
        return Features(encoder, self.settings, self._cache)

    @loaded_once
    def _recognizer(self) -> "Recognizer":
        from stepgist.transcripts.speech.recognizer import Recognizer

        return Recognizer(self._speech_model, self._device, self._cache)

    def plan_transcript(
        self,
        media: Media,
        language: str | None = None,
        glossary: Sequence[str] = (),
        *,
        as_spoken: bool = False,
    ) -> PendingTranscript:
        """English words from a file beside the video, a track inside it, or its speech.

        Args:
            media: The video or audio file.
            language: The spoken language's code, which is otherwise detected.
            glossary: Names for speech recognition to expect.
            as_spoken: Whether words in another language are taken as they are.
        """
        plan_track = partial(self._plan_track, language, glossary, as_spoken=as_spoken)
        return choose_transcript(media, plan_track, language, as_spoken=as_spoken)

    def plan_speech(
        self, media: Media, language: str | None = None, glossary: Sequence[str] = ()
    ) -> PendingTranscript:
        """As `plan_transcript`, but from the speech whatever subtitles there are."""
        plan_track = partial(self._plan_track, language, glossary)
        return plan_speech(media, plan_track, language, MIN_WORDS)

    def _plan_track(
        self, language: str | None, glossary: Sequence[str], sound: Media, as_spoken: bool = False
    ) -> PendingTranscript:
        return self._recognizer.plan(sound, language, glossary, as_spoken=as_spoken)

    def frames(self, media: Media, at_least: int = 0) -> Frames | None:
        """The frame features of `media`: `at_least` rows, if the model reads fewer at once."""
        return None if media.video is None else self._features.of_video(media, at_least)

    def read_screen(self, media: Media) -> list[TextBlock]:
        """The text on screen."""
        return self._screen_reader.read(media)

    def scan_screen(self, media: Media) -> Screen:
        """What is typed in a screen recording, and its slides. Empty for camera footage."""
        return scan_screen(media, self._cache, self.ocr)

    def skim_screen(self, media: Media) -> tuple[Segment, ...]:
        """The text on a few of the video's screens, if the model reads that."""
        if not (self.settings.cue_tokens and media.frame_times):
            return ()
        return self._screen_reader.skim(media)

    def encode_labels(self, names: Sequence[str]) -> tuple[np.ndarray, float] | None:
        """The weights and the bias that turn features into the log-odds of each of `names`."""
        if self.settings.encoder == FEATURE_FILES:
            return None
        return self._features.encode_labels(names)

    def subject(self, frames: Frames) -> str | None:
        """What a video's frames show, where the encoder is sure."""
        return self._features.subject(frames)

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray | None:
        """Features that compare with those of the frames, where the encoder can give them."""
        if self.settings.encoder == FEATURE_FILES or self.settings.fine_tune:
            return None
        return self._features.encoder.encode_texts(texts)

    def encode_pictures(self, paths: Sequence[Path]) -> np.ndarray | Deferred:
        return self._features.of_pictures(paths)

    def tower_to_train(self) -> "nn.Module | None":
        """The encoder's network, if it is part of the model. Frames are then its input."""
        return open_encoder(self.settings, self._device).tower if self.settings.fine_tune else None

    def release(self) -> None:
        """Free the models' memory. They load again when next needed."""
        self.__dict__.pop("_features", None)
        self.__dict__.pop("_recognizer", None)
