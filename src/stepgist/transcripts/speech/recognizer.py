"""Speech recognition through faster-whisper. Other languages are translated, unless asked."""

import ctypes
import logging
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.transcribe import restore_speech_timestamps

from stepgist.errors import InputError, UsageError
from stepgist.media.audio import SAMPLE_RATE
from stepgist.media.container import Media
from stepgist.results import ForeignSpeech, Segment, Transcript
from stepgist.runtime.hub import Snapshot, locate
from stepgist.runtime.progress import meter
from stepgist.runtime.storage import Cache, content_hash, fingerprint, prepared
from stepgist.runtime.threads import loaded_once, prefetch
from stepgist.transcripts.cleaning import unlooped
from stepgist.transcripts.language import foreign_language
from stepgist.transcripts.pending import PendingTranscript
from stepgist.transcripts.speech.checkpoint import Checkpoint
from stepgist.transcripts.speech.code_switching import CodeSwitchingBatches
from stepgist.transcripts.speech.onnx_whisper import CpuWhisper
from stepgist.transcripts.speech.segmenting import window_segments
from stepgist.transcripts.speech.translation import REMEDY, joined
from stepgist.transcripts.speech.voice import Stretch, has_voice, voice_stretches
from stepgist.transcripts.speech.whisper import Batches

_log = logging.getLogger("stepgist")

# Raise this when the same input and settings would give another transcript.
_VERSION = 8
# Raise this when the same model would give other graphs.
_GRAPH_VERSION = 3
# Raise this when the same model would be converted otherwise.
_CONVERSION_VERSION = 2
# Windows are decoded together while their keys and values fit in this many bytes.
_BATCH_BYTES = 200e6
_FEWEST_BATCHED_WINDOWS = 4
_MOST_BATCHED_WINDOWS = 16
# With this probability of English in the first seconds of voice, no more are checked.
_SURE = 0.8
_FIRST_SECONDS = 15
# Otherwise this many seconds vote on the language.
_VOTING_SECONDS = 100
# With this share of the vote the speech is English, and any other stretch is still translated.
_ENGLISH_VOTE = 0.3
_GLOSSARY_TOKENS = 200


class _Options(NamedTuple):
    """`may_switch` lets each stretch of speech have another language than the main one.

    Speech in another language than `written` is translated.
    """

    language: str
    hotwords: str | None
    may_switch: bool
    written: str = "en"


class Recognizer:
    def __init__(self, name: str, device: str, cache: Cache) -> None:
        self._name, self._device, self._cache = name, device, cache

    @loaded_once
    def _snapshot(self) -> Snapshot:
        return locate(self._name)

    @loaded_once
    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self._snapshot)

    @loaded_once
    def _whisper(self) -> Any:
        kind, _, index = _usable_device(self._device).partition(":")
        if kind == "cpu":
            return CpuWhisper(self._checkpoint, _graphs(self._snapshot))
        return WhisperModel(str(converted(self._snapshot)), kind, int(index or 0), "auto")

    @property
    def _translates(self) -> bool:
        """Turbo and distilled models have a shortened decoder, trained only to transcribe."""
        config = self._checkpoint.config
        return bool(config["decoder_layers"] >= config["encoder_layers"])

    @property
    def _batch_size(self) -> int:
        config = self._checkpoint.config
        sizes = (config[key] for key in ("decoder_layers", "max_source_positions", "d_model"))
        bytes_a_number = 1 if isinstance(self._whisper, CpuWhisper) else 4
        fitting = _BATCH_BYTES // (2 * bytes_a_number * math.prod(sizes))
        return int(np.clip(fitting, _FEWEST_BATCHED_WINDOWS, _MOST_BATCHED_WINDOWS))

    def prepare(self) -> None:
        """Download and convert the model, without loading it."""
        (_graphs if _usable_device(self._device) == "cpu" else converted)(self._snapshot)

    def plan(
        self,
        media: Media,
        language: str | None = None,
        glossary: Sequence[str] = (),
        *,
        as_spoken: bool = False,
    ) -> PendingTranscript:
        """Check the sound and the options now, and leave the slow part pending.

        Args:
            media: Its `audio` is the sound track to recognize.
            language: The spoken language's code, which is otherwise detected.
            glossary: Names to expect.
            as_spoken: Whether a lesson in another language stays in it.
        """
        inputs: tuple[object, ...] = (
            content_hash(media.path),
            media.audio,
            language,
            list(glossary),
        )
        inputs += ("as spoken",) if as_spoken else ()
        name = f"transcripts/{fingerprint(_VERSION, self._snapshot.revision, *inputs)}.json"
        recognize = partial(self._recognize, media, language, glossary, as_spoken)
        cached = partial(self._cache.get, name, read=_read_transcript, write=_write_transcript)
        if self._cache.has(name):
            # It is recognized again only if the entry proves damaged.
            return PendingTranscript(
                lambda: cached(lambda: recognize() if has_voice(media) else Transcript())
            )
        # Whisper invents words for music and silence.
        if not has_voice(media):
            return PendingTranscript(lambda: cached(Transcript))
        self._hotwords(glossary)
        if language:
            self._check_language(media, language, as_spoken)
        return PendingTranscript(lambda: cached(recognize), is_slow=True)

    def _check_language(self, media: Media, language: str, as_spoken: bool) -> None:
        if language not in self._whisper.supported_languages:
            raise UsageError(
                f"{language}: {self._name} knows no such language. Give a code like en."
            )
        if language != "en" and not (as_spoken or self._translates):
            raise self._untranslated(media, language)

    def _recognize(
        self, media: Media, language: str | None, glossary: Sequence[str], as_spoken: bool
    ) -> Transcript:
        may_switch = language is None and self._checkpoint.is_multilingual
        stretches: Iterator[Stretch] = prefetch(voice_stretches(media), 1)
        if language is None:
            # Not `itertools.tee`, which frees its items in blocks of 57: hours of sound.
            opening = _opening(stretches)
            language = self._detect_language(opening)
            stretches = chain(opening, stretches)
            self._check_language(media, language, as_spoken)
        options = _Options(language, self._hotwords(glossary), may_switch)
        if language != "en" and as_spoken:
            options = options._replace(may_switch=False, written=language)
        segments: list[Segment] = []
        foreign: list[ForeignSpeech] = []
        for spoken, start, end, found in self._windows(stretches, media.duration, options):
            if spoken != options.written:
                # A fine-tuned model may have unlearned translating, which only its output shows.
                text = " ".join(segment.text for segment in found)
                translated = bool(text and self._translates and not foreign_language(text))
                foreign.append(
                    ForeignSpeech(start=start, end=end, language=spoken, translated=translated)
                )
                if not translated:
                    continue
            segments += found
        if language != "en" and foreign and not any(stretch.translated for stretch in foreign):
            raise self._untranslated(media, language)
        if not segments:
            return Transcript(foreign=joined(foreign))
        transcript = Transcript.from_segments("speech", unlooped(segments), language)
        return transcript.model_copy(update={"foreign": joined(foreign)})

    def _windows(
        self, stretches: Iterable[Stretch], duration: float, options: _Options
    ) -> Iterator[tuple[str, float, float, list[Segment]]]:
        """The spoken language, start, end and segments of each window that holds speech."""
        language, hotwords, may_switch, written = options
        batches = (CodeSwitchingBatches if may_switch else Batches)(self._whisper)
        with meter("Listening") as report:
            for stretch in stretches:
                start = stretch.start
                # No timestamp tokens: in batches, they lose the words after a window's last one.
                windows, _ = batches.transcribe(
                    np.concatenate(stretch.windows),
                    clip_timestamps=stretch.clips,
                    language=language,
                    task="transcribe" if language == written else "translate",
                    batch_size=self._batch_size,
                    beam_size=1,
                    without_timestamps=True,
                    word_timestamps=True,
                    hotwords=hotwords,
                )
                for window in restore_speech_timestamps(windows, stretch.spans, SAMPLE_RATE):
                    report((start + window.end) / max(duration, 1))
                    segments = list(window_segments(window, start))
                    spoken = batches.languages.get(window.seek, language)
                    if segments or spoken != language:
                        first, last = round(start + window.start, 2), round(start + window.end, 2)
                        yield spoken, first, last, segments

    def _untranslated(self, media: Media, language: str) -> InputError:
        return InputError(
            f"{media.path}: its speech is not English ({language}), and {self._name} does not "
            f"translate. {REMEDY} If it is English, set the language to en.",
            code="not-english",
        )

    def _hotwords(self, glossary: Sequence[str]) -> str | None:
        # Written as a sentence, since Whisper copies the punctuation of what it is primed with.
        text = f"{', '.join(glossary)}." if glossary else None
        if text and len(self._checkpoint.tokenizer.encode(text).ids) > _GLOSSARY_TOKENS:
            raise UsageError(
                f"The glossary is longer than the {_GLOSSARY_TOKENS} tokens that Whisper takes. "
                "Keep the 40 or so names that matter most."
            )
        return text

    def _detect_language(self, stretches: Iterable[Stretch]) -> str:
        if not self._checkpoint.is_multilingual:
            return "en"
        votes: defaultdict[str, float] = defaultdict(float)
        heard = 0.0
        for window in (window for stretch in stretches for window in stretch.windows):
            # As the window will be transcribed, so that it is encoded only once.
            features = self._whisper.feature_extractor(window)[..., :-1]
            *_, shares = self._whisper.detect_language(features=features)
            heard += (seconds := len(window) / SAMPLE_RATE)
            for code, share in shares:
                votes[code] += share * seconds
            # An accent can pass for another language, and so can a greeting. More speech decides.
            if heard >= (_FIRST_SECONDS if votes["en"] > _SURE * heard else _VOTING_SECONDS):
                break
        return "en" if votes["en"] >= _ENGLISH_VOTE * heard else max(votes, key=votes.__getitem__)


def _opening(stretches: Iterator[Stretch]) -> list[Stretch]:
    """Takes as many of `stretches` as the vote on the language may need."""
    taken, samples = [], 0
    for stretch in stretches:
        taken.append(stretch)
        samples += sum(map(len, stretch.windows))
        if samples >= _VOTING_SECONDS * SAMPLE_RATE:
            break
    return taken


def _read_transcript(path: Path) -> Transcript:
    return Transcript.model_validate_json(path.read_bytes())


def _write_transcript(path: Path, transcript: Transcript) -> None:
    path.write_text(transcript.model_dump_json(), encoding="utf-8")


def _usable_device(device: str) -> str:
    """CTranslate2 needs cuBLAS 12, which a torch built for CUDA 13 does not bring."""
    if device != "cpu":
        try:
            ctypes.CDLL("cublas64_12.dll" if os.name == "nt" else "libcublas.so.12")
        except OSError:
            _log.info("Speech recognition runs on the CPU: on a GPU it needs cuBLAS 12")
            return "cpu"
    return device


def converted(snapshot: Snapshot) -> Path:
    """The folder of CTranslate2's model."""

    def fill(folder: Path) -> None:
        from stepgist.transcripts.speech.conversion import convert

        convert(snapshot, folder)

    key = fingerprint("converted", _CONVERSION_VERSION, snapshot.revision)
    return prepared(f"speech-models/{key}", snapshot.name, fill)


def _graphs(snapshot: Snapshot) -> Path:
    def fill(folder: Path) -> None:
        from stepgist.transcripts.speech.onnx_graphs import build_graphs

        build_graphs(snapshot, folder)

    key = fingerprint("speech", _GRAPH_VERSION, snapshot.revision)
    return prepared(f"graphs/{key}", snapshot.name, fill)
