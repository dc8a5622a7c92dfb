"""Speech recognition through faster-whisper. Speech in other languages is translated to English."""

import ctypes
import logging
import os
import re
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import BatchedInferencePipeline, WhisperModel
from faster_whisper.vad import get_speech_timestamps
from filelock import FileLock

from stepgist.errors import ModelError, UsageError
from stepgist.hub import Snapshot, locate, quiet_loading
from stepgist.media.audio import SAMPLE_RATE, read_audio
from stepgist.media.container import Media
from stepgist.progress import meter
from stepgist.records import Segment, Transcript
from stepgist.storage import Cache, cache_folder, content_hash, fingerprint

_log = logging.getLogger("stepgist")

# Raise this when the same input and settings would give another transcript.
_VERSION = 1
_BATCH_SIZE = 4
_LOOP = re.compile(r"(\b\w.{2,120}?)(?:[\s,.]*\1){5,}")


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
            cpu_threads=min(os.cpu_count() or 1, 8),
        )

    def transcribe(self, media: Media, language: str | None = None) -> Transcript:
        key = fingerprint(_VERSION, content_hash(media.path), self._snapshot.revision, language)
        return self._cache.get(
            f"transcripts/{key}.json",
            lambda: self._recognize(read_audio(media), language),
            lambda path: Transcript.model_validate_json(path.read_bytes()),
            lambda path, value: path.write_text(value.model_dump_json(), encoding="utf-8"),
        )

    def _recognize(self, audio: np.ndarray, language: str | None) -> Transcript:
        # Whisper invents words for music and silence, so it hears only what holds a voice.
        voiced = get_speech_timestamps(audio)
        if not voiced:
            return Transcript()
        language = language or self._detect_language(audio, voiced)
        if language not in self._whisper.supported_languages:
            raise UsageError(
                f"{language}: {self._name} knows no such language. Give a code like en."
            )
        # No timestamp tokens: in batches, they lose the words after a window's last one.
        heard, _ = BatchedInferencePipeline(self._whisper).transcribe(
            audio,
            language=language,
            task="transcribe" if language == "en" else "translate",
            batch_size=_BATCH_SIZE,
            without_timestamps=True,
        )
        segments = []
        with meter("Listening") as report:
            for part in heard:
                report(part.end * SAMPLE_RATE / len(audio))
                # Whisper's own rule for a window without speech.
                if part.text.strip() and not (part.no_speech_prob > 0.6 and part.avg_logprob < -1):
                    text = without_loops(part.text.strip())
                    segments.append(Segment(start=part.start, end=part.end, text=text))
        return Transcript.from_segments("speech", segments, language) if segments else Transcript()

    def _detect_language(self, audio: np.ndarray, voiced: list[dict[str, int]]) -> str:
        if not self._whisper.model.is_multilingual:
            return "en"
        # An accent can pass for another language, so an unsure guess is checked on more speech.
        language: str = self._whisper.detect_language(
            np.concatenate([audio[span["start"] : span["end"]] for span in voiced]),
            language_detection_segments=4,
            language_detection_threshold=0.8,
        )[0]
        return language


def _usable_device(device: str) -> str:
    """CTranslate2 needs cuBLAS 12, which a torch built for CUDA 13 does not bring."""
    if device != "cpu":
        try:
            ctypes.CDLL("cublas64_12.dll" if os.name == "nt" else "libcublas.so.12")
        except OSError:
            _log.info("Speech recognition runs on the CPU: on a GPU it needs cuBLAS 12")
            return "cpu"
    return device


def without_loops(text: str) -> str:
    """Keep once a phrase that Whisper got stuck on and wrote six or more times in a row."""
    return _LOOP.sub(lambda loop: loop[1] if re.search(r"[^\W\d]", loop[1]) else loop[0], text)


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
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, quiet_loading():
        converted = Path(scratch, "model")
        converter = TransformersConverter(str(snapshot.folder), copy_files=["tokenizer.json"])
        converter.convert(str(converted), quantization="int8")
        WhisperFeatureExtractor(feature_size=config.num_mel_bins).save_pretrained(converted)
        converted.rename(folder)
