"""Speech recognition through faster-whisper. Speech in other languages is translated to English."""

import ctypes
import json
import logging
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.vad import get_speech_timestamps

from stepgist.background import ahead, loaded_once
from stepgist.errors import UsageError
from stepgist.hub import Snapshot, locate
from stepgist.media.audio import SAMPLE_RATE, audio_stretches
from stepgist.media.container import Media
from stepgist.perception.segmenting import window_segments
from stepgist.perception.whisper import Batches, CpuWhisper
from stepgist.progress import meter
from stepgist.records import Segment, Transcript
from stepgist.storage import Cache, content_hash, fingerprint, prepared

_log = logging.getLogger("stepgist")

# Raise this when the same input and settings would give another transcript.
_VERSION = 4
# Raise this when the same model would give another graph.
_GRAPH_VERSION, _ENCODER = 1, "encoder.onnx"
# Windows are decoded together while their keys and values fit in this many bytes.
_BATCH_BYTES, _BATCH_SIZES = 300e6, (4, 16)
# Only this much sound is in memory at a time.
_STRETCH_SECONDS = 450
_WINDOW_SECONDS, _SURE = 30, 0.8
_GLOSSARY_TOKENS = 200


class Recognizer:
    def __init__(self, name: str, device: str, cache: Cache) -> None:
        self._name, self._device, self._cache = name, device, cache

    @loaded_once
    def _snapshot(self) -> Snapshot:
        return locate(self._name)

    @loaded_once
    def _whisper(self) -> Any:
        kind, _, index = _usable_device(self._device).partition(":")
        if kind == "cpu":
            return CpuWhisper(_converted(self._snapshot), _encoder_graph(self._snapshot))
        return WhisperModel(str(_converted(self._snapshot)), kind, int(index or 0), "auto")

    @loaded_once
    def _batch_size(self) -> int:
        config = json.loads((self._snapshot.folder / "config.json").read_bytes())
        sizes = (config[key] for key in ("decoder_layers", "max_source_positions", "d_model"))
        fitting = _BATCH_BYTES // (2 * 4 * math.prod(sizes))
        return int(np.clip(fitting, *_BATCH_SIZES))

    def prepare(self) -> Path:
        """Download and convert the model, without loading it. Gives CTranslate2's folder."""
        folder = _converted(self._snapshot)
        if _usable_device(self._device) == "cpu":
            _encoder_graph(self._snapshot)
        return folder

    def transcribe(
        self,
        media: Media,
        language: str | None = None,
        glossary: Sequence[str] = (),
        on_listening: Callable[[], object] = lambda: None,
    ) -> Transcript:
        """`on_listening` is called if the slow part starts, after every check has passed."""
        heard = (content_hash(media.path), media.audio, language, list(glossary))
        return self._cache.get(
            f"transcripts/{fingerprint(_VERSION, self._snapshot.revision, *heard)}.json",
            lambda: self._recognize(media, language, glossary, on_listening),
            lambda path: Transcript.model_validate_json(path.read_bytes()),
            lambda path, value: path.write_text(value.model_dump_json(), encoding="utf-8"),
        )

    def _recognize(
        self,
        media: Media,
        language: str | None,
        glossary: Sequence[str],
        on_listening: Callable[[], object],
    ) -> Transcript:
        # Whisper invents words for music and silence, so it hears only what holds a voice.
        voice = _first_voice(media, _WINDOW_SECONDS)
        if not len(voice):
            return Transcript()
        language = language or self._detect_language(media, voice)
        if language not in self._whisper.supported_languages:
            raise UsageError(
                f"{language}: {self._name} knows no such language. Give a code like en."
            )
        hotwords = self._hotwords(glossary)
        on_listening()
        segments: list[Segment] = []
        with meter("Listening") as report:
            for start, samples in ahead(audio_stretches(media, _STRETCH_SECONDS), 1):
                # No timestamp tokens: in batches, they lose the words after a window's last one.
                windows, _ = Batches(self._whisper).transcribe(
                    samples,
                    language=language,
                    task="transcribe" if language == "en" else "translate",
                    batch_size=self._batch_size,
                    beam_size=1,
                    without_timestamps=True,
                    word_timestamps=True,
                    hotwords=hotwords,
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

    def _detect_language(self, media: Media, voice: np.ndarray) -> str:
        if not self._whisper.model.is_multilingual:
            return "en"
        language, probability, _ = self._whisper.detect_language(voice)
        # An accent can pass for another language, so an unsure guess is checked on more speech.
        if probability <= _SURE:
            language, *_ = self._whisper.detect_language(
                _first_voice(media, 4 * _WINDOW_SECONDS),
                language_detection_segments=4,
                language_detection_threshold=_SURE,
            )
        return str(language)


def _first_voice(media: Media, seconds: int) -> np.ndarray:
    """About the first `seconds` of the sound that holds a voice."""
    found = [np.zeros(0, np.float32)]
    for _, samples in audio_stretches(media, seconds):
        found += [
            samples[span["start"] : span["end"]].copy() for span in get_speech_timestamps(samples)
        ]
        if sum(map(len, found)) >= seconds * SAMPLE_RATE:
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
    def fill(folder: Path) -> None:
        from stepgist.perception.whisper_preparing import convert

        convert(snapshot, folder)

    return prepared(f"speech-models/{snapshot.revision}", snapshot.name, fill)


def _encoder_graph(snapshot: Snapshot) -> Path:
    def fill(folder: Path) -> None:
        from stepgist.perception.whisper_preparing import export_encoder

        export_encoder(snapshot, folder / _ENCODER)

    key = fingerprint("speech", _GRAPH_VERSION, snapshot.revision)
    return prepared(f"graphs/{key}", f"the encoder of {snapshot.name}", fill) / _ENCODER
