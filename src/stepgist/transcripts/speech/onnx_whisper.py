"""Whisper on int8 ONNX Runtime, with the methods of CTranslate2's that faster-whisper calls.

CTranslate2 runs the decoder three times: for the words, their times and their language. Here one
search gives all three.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.utils import get_logger
from numpy.lib.stride_tricks import sliding_window_view

from stepgist.runtime.beam_search import Beam, BeamSearch, SearchRules
from stepgist.runtime.onnx import Graph
from stepgist.runtime.onnx_decoder import decode
from stepgist.transcripts.speech.checkpoint import Checkpoint

# What the decoder reads of a window in each layer, in the order of the source graph's outputs.
SOURCE_INPUTS = ("keys", "values", "sums", "channels")
# The states of so many windows are kept, as a window may be heard again.
_KEPT_WINDOWS = 16
# So many of the likeliest first tokens hold every language and silence that has a chance.
_FIRST_TOKENS = 128
# After the sound, the encoder reads so many positions of padding, and then one in so many.
_WHOLE_PADDING = 25
# With one in five, whisper-small made up a sound at a window's end.
_PADDING_STRIDE = 3


@dataclass
class Encoded:
    """One window. Decoding fills in each first token's probability, and the beam that won."""

    states: np.ndarray
    firsts: dict[int, float] = field(default_factory=dict)
    beam: Beam = field(init=False)


class Generated(NamedTuple):
    sequences_ids: list[list[int]]
    scores: list[float]
    no_speech_prob: float


class Aligned(NamedTuple):
    """`alignments` is the path through tokens and frames."""

    text_token_probs: np.ndarray
    alignments: list[list[int]]


class OnnxWhisper:
    device = "cpu"

    def __init__(self, checkpoint: Checkpoint, folder: Path) -> None:
        self.is_multilingual, self._checkpoint = checkpoint.is_multilingual, checkpoint
        self._encoder = Graph(folder / "encoder.onnx", spins=False)
        self._source, self._decoder, self._warping = (
            Graph(folder / f"{name}.onnx") for name in ("source", "decoder", "warping")
        )
        self._marks = Tokenizer(checkpoint.tokenizer, multilingual=False)
        self._kept: dict[bytes, Encoded] = {}

    def encode(self, window: np.ndarray) -> Encoded:
        """`window` holds log-mel features, as (bins, frames)."""
        key = hashlib.sha256(window.tobytes()).digest()
        known = self._kept.get(key) or Encoded(self._states(window))
        self._kept = dict([*self._kept.items(), (key, known)][-_KEPT_WINDOWS:])
        return Encoded(known.states, known.firsts)

    def _states(self, window: np.ndarray) -> np.ndarray:
        """Whisper fails without its padding, but a sample of it serves for the whole."""
        positions = np.arange(window.shape[1] // 2)
        sounding = len(np.trim_zeros(np.abs(window).sum(axis=0), "b")) // 2
        is_kept = (positions < sounding + _WHOLE_PADDING) | (positions % _PADDING_STRIDE == 0)
        [states] = self._encoder({"window": window[None], "kept": positions[is_kept]})
        return states[:, is_kept.cumsum() - 1]

    def detect_language(self, windows: Sequence[Encoded]) -> list[list[tuple[str, float]]]:
        """For each window, the languages' tokens and probabilities, from the likeliest down."""
        if not all(window.firsts for window in windows):
            self._begin(windows, self._sources(windows))
        guesses = []
        for window in windows:
            shares = {t: window.firsts.get(n, 1e-12) for n, t in self._checkpoint.languages.items()}
            total = sum(shares.values())
            guesses.append(
                [(t, shares[t] / total) for t in sorted(shares, key=lambda t: -shares[t])]
            )
        return guesses

    def generate(
        self,
        windows: Sequence[Encoded],
        prompts: Sequence[Sequence[int]],
        *,
        beam_size: int,
        max_length: int,
        suppress_tokens: Sequence[int],
        **_: object,
    ) -> list[Generated]:
        marks, sources = self._marks, self._sources(windows)
        self._begin(windows, sources)
        # Whisper was trained to write half of its length at most.
        longest = min(len(prompts[0]) + max_length // 2, max_length)
        rules = SearchRules(beam_size, longest, 0, 1.0, early_stopping=True)
        suppressed = {*suppress_tokens, *range(marks.eot + 1, marks.timestamp_begin)}
        first = set(self._checkpoint.suppressed_first)
        searches = [BeamSearch(prompt, rules, marks.eot, suppressed, first) for prompt in prompts]
        decode(self._decoder, sources, [[search] for search in searches])
        generated = []
        for window, search in zip(windows, searches, strict=True):
            window.beam = search.finished[0]
            tokens = [token for token in search.results[0] if token < marks.eot]
            score = sum(window.beam.scores) / max(len(tokens), 1)
            generated.append(Generated([tokens], [score], window.firsts.get(marks.no_speech, 0)))
        return generated

    def align(
        self,
        windows: Sequence[Encoded],
        _prompt: object,
        _tokens: object,
        frames: Sequence[int],
        median_filter_width: int,
    ) -> list[Aligned]:
        """Of the tokens that were last generated for `windows`, which have sound in `frames`."""
        return [
            self._aligned(window.beam, length // 2, median_filter_width)
            for window, length in zip(windows, frames, strict=True)
        ]

    def _aligned(self, beam: Beam, frames: int, filter_width: int) -> Aligned:
        """Dynamic time warping through the attention, as in Whisper."""
        written = np.array(beam.tokens[-len(beam.scores) :])
        rows = np.flatnonzero(written < self._marks.eot)
        # The last row marks where the last word ends.
        weights = np.array(beam.attention)[[*rows, -1], :frames]
        weights /= weights.sum(axis=1, keepdims=True) + 1e-12
        weights = (weights - weights.mean(axis=0)) / (weights.std(axis=0) + 1e-12)
        reach = filter_width // 2
        padded = np.pad(weights, [(0, 0), (reach, reach)], mode="reflect")
        medians = np.sort(sliding_window_view(padded, filter_width, axis=1))[..., reach]
        [path] = self._warping({"costs": -medians})
        return Aligned(np.exp(beam.scores)[rows], path.T.tolist())

    def _sources(self, windows: Sequence[Encoded]) -> dict[str, np.ndarray]:
        layers = range(self._checkpoint.config["decoder_layers"])
        names = [f"source_{name}_{layer}" for layer in layers for name in SOURCE_INPUTS]
        sources: dict[str, np.ndarray] = {}
        for row, window in enumerate(windows):
            for name, array in zip(names, self._source({"states": window.states}), strict=True):
                if not row:
                    sources[name] = np.empty((len(windows), *array.shape[1:]), array.dtype)
                sources[name][row] = array[0]
        return sources

    def _begin(self, windows: Sequence[Encoded], sources: dict[str, np.ndarray]) -> None:
        """The token after the start names the language, or says that nobody speaks."""
        rules = SearchRules(_FIRST_TOKENS, 2, 0, 1.0, early_stopping=True)
        searches = [BeamSearch([self._marks.sot], rules, self._marks.eot) for _ in windows]
        decode(self._decoder, sources, [[search] for search in searches])
        for window, search in zip(windows, searches, strict=True):
            window.firsts.update({b.tokens[1]: float(np.exp(b.score)) for b in search.finished})


class CpuWhisper(WhisperModel):  # type: ignore[misc]
    """faster-whisper's model around `OnnxWhisper`. Its own constructor would load CTranslate2's."""

    def __init__(self, checkpoint: Checkpoint, folder: Path) -> None:
        self.logger, self.hf_tokenizer = get_logger(), checkpoint.tokenizer
        self.model = OnnxWhisper(checkpoint, folder)
        self.feature_extractor = FeatureExtractor(checkpoint.config["num_mel_bins"])
        self.max_length = checkpoint.config["max_target_positions"]
        self.frames_per_second, self.tokens_per_second = 100, 50

    def encode(self, features: np.ndarray) -> Any:
        return list(map(self.model.encode, features.reshape(-1, *features.shape[-2:])))
