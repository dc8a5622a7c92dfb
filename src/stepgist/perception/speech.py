"""Speech recognition through faster-whisper. Speech in other languages is translated to English."""

import ctypes
import logging
import os
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from faster_whisper import BatchedInferencePipeline, WhisperModel
from faster_whisper.vad import get_speech_timestamps
from filelock import FileLock

from stepgist.errors import ModelError, UsageError
from stepgist.hub import Snapshot, locate, quiet_loading
from stepgist.media.audio import SAMPLE_RATE, audio_stretches
from stepgist.media.container import Media
from stepgist.perception.segmenting import window_segments
from stepgist.progress import meter
from stepgist.records import Segment, Transcript
from stepgist.storage import Cache, cache_folder, content_hash, fingerprint

_log = logging.getLogger("stepgist")

# Raise this when the same input and settings would give another transcript.
_VERSION = 2
_BATCH_SIZE = 4
# Only this much sound is in memory at a time.
_STRETCH_SECONDS = 240
_GLOSSARY_TOKENS = 200


class Recognizer:
    def __init__(self, name: str, device: str, cache: Cache) -> None:
        self._name, self._device, self._cache = name, device, cache

    @cached_property
    def _snapshot(self) -> Snapshot:
        return locate(self._name)

    @cached_property
    def _whisper(self) -> Any:
        kind, _, index = _usable_device(self._device).partition(":")
        return WhisperModel(
            str(_converted(self._snapshot)),
            device=kind,
            device_index=int(index or 0),
            compute_type="int8",
            cpu_threads=min(torch.get_num_threads(), 8),
        )

    def prepare(self) -> None:
        """Download and convert the model, without loading it."""
        _converted(self._snapshot)

    def transcribe(
        self, media: Media, language: str | None = None, glossary: Sequence[str] = ()
    ) -> Transcript:
        heard = (content_hash(media.path), media.audio, language, list(glossary))
        return self._cache.get(
            f"transcripts/{fingerprint(_VERSION, self._snapshot.revision, *heard)}.json",
            lambda: self._recognize(media, language, glossary),
            lambda path: Transcript.model_validate_json(path.read_bytes()),
            lambda path, value: path.write_text(value.model_dump_json(), encoding="utf-8"),
        )

    def _recognize(self, media: Media, language: str | None, glossary: Sequence[str]) -> Transcript:
        # Whisper invents words for music and silence, so it hears only what holds a voice.
        voice = _first_voice(media)
        if not len(voice):
            return Transcript()
        language = language or self._detect_language(voice)
        if language not in self._whisper.supported_languages:
            raise UsageError(
                f"{language}: {self._name} knows no such language. Give a code like en."
            )
        segments: list[Segment] = []
        with meter("Listening") as report:
            for start, samples in audio_stretches(media, _STRETCH_SECONDS):
                # No timestamp tokens: in batches, they lose the words after a window's last one.
                windows, _ = BatchedInferencePipeline(self._whisper).transcribe(
                    samples,
                    language=language,
                    task="transcribe" if language == "en" else "translate",
                    batch_size=_BATCH_SIZE,
                    without_timestamps=True,
                    word_timestamps=True,
                    hotwords=self._hotwords(glossary),
                )
                for window in windows:
                    report((start + window.end) / max(media.duration, 1))
                    segments += window_segments(window, start)
        return Transcript.from_segments("speech", segments, language) if segments else Transcript()

    def _hotwords(self, glossary: Sequence[str]) -> str | None:
        # Written as a sentence, since Whisper copies the punctuation of what it is primed with.
        text = f"{', '.join(glossary)}." if glossary else None
        if text and len(self._whisper.hf_tokenizer.encode(text).ids) > _GLOSSARY_TOKENS:
            raise UsageError(
                f"The glossary is longer than the {_GLOSSARY_TOKENS} tokens that Whisper takes. "
                "Keep the 40 or so names that matter most."
            )
        return text

    def _detect_language(self, voice: np.ndarray) -> str:
        if not self._whisper.model.is_multilingual:
            return "en"
        # An accent can pass for another language, so an unsure guess is checked on more speech.
        language: str = self._whisper.detect_language(
            voice, language_detection_segments=4, language_detection_threshold=0.8
        )[0]
        return language


def _first_voice(media: Media) -> np.ndarray:
    """Up to about two minutes of the sound that holds a voice."""
    found = [np.zeros(0, np.float32)]
    for _, samples in audio_stretches(media, _STRETCH_SECONDS):
        found += [
            samples[span["start"] : span["end"]].copy() for span in get_speech_timestamps(samples)
        ]
        if sum(map(len, found)) >= 120 * SAMPLE_RATE:
            break
    return np.concatenate(found)


def _usable_device(device: str) -> str:
    """CTranslate2 needs cuBLAS 12, which a torch built for CUDA 13 does not bring."""
    if device != "cpu":
        try:
            ctypes.CDLL("cublas64_12.dll" if os.name == "nt" else "libcublas.so.12")
        except OSError:
            _log.info("Speech recognition runs on the CPU: on a GPU it needs cuBLAS 12")
            return "cpu"
    return device


def _converted(snapshot: Snapshot) -> Path:
    """The model in CTranslate2's int8 format, converted once into the cache."""
    folder = cache_folder() / "speech-models" / snapshot.revision
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            _convert(snapshot, folder)
    return folder


def _convert(snapshot: Snapshot, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoConfig, WhisperFeatureExtractor

    config = AutoConfig.from_pretrained(snapshot.folder, trust_remote_code=False)
    if config.model_type != "whisper":
        raise ModelError(
            f"{snapshot.name}: is no Whisper model. Name one like openai/whisper-small."
        )
    _log.info("Preparing %s, which is needed only once", snapshot.name)
    scratch = folder.with_suffix(".partial")
    # The lock is held, so whatever is here was left by a killed run.
    shutil.rmtree(scratch, ignore_errors=True)
    with quiet_loading():
        converter = TransformersConverter(str(snapshot.folder), copy_files=["tokenizer.json"])
        converter.convert(str(scratch), quantization="int8")
        WhisperFeatureExtractor(feature_size=config.num_mel_bins).save_pretrained(scratch)
    scratch.rename(folder)
