"""Hears each stretch of speech in its own language.

Whisper takes a window of 30 seconds to be in one language, and skips or garbles what is not.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer

from stepgist.transcripts.speech.whisper import (
    Batches,
    Heard,
    Window,
    Word,
    wordless_spans,
    words_of,
)

# Whisper's probability of English. An accent lowers it, but seldom this far.
_SURELY_FOREIGN = 0.1
# Less proof is needed for a stretch in which no English was heard.
_LIKELY_FOREIGN = 0.3
_SURELY_ENGLISH = 0.8
# Below this, the window's halves may be in two languages.
_DOUBTFUL = 0.5
# Noise has no likely language. Speech may share its probability with a close one, as Urdu does.
_LEAST_PROBABILITY = 0.35
_SHORTEST_SECONDS = 4
# So much of a part's edges may still be in its neighbour's language, which sways the guess.
_EDGE_SECONDS = 2
_SURE_WORD = 0.5

Guess = dict[str, float]


class CodeSwitchingBatches(Batches):
    """Checks the language of each window, and of each stretch of one that got no words."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self._encoded: Any = None
        self._guesses: list[Guess] = []
        self._last_language: str | None = None

    def generate_segment_batched(self, features: np.ndarray, tokenizer: Any, options: Any) -> Any:
        self._encoded, outputs = super().generate_segment_batched(features, tokenizer, options)
        return self._encoded, outputs

    def first_pass(
        self, features: np.ndarray, tokenizer: Any, windows: list[Window], options: Any
    ) -> list[Heard]:
        heard = super().first_pass(features, tokenizer, windows, options)
        self._guesses, self._encoded = self._guess(self._encoded), None
        return heard

    def second_pass(
        self, features: np.ndarray, tokenizer: Any, window: Window, options: Any, heard: Heard
    ) -> Heard:
        main = tokenizer.language_code
        spans = list(self._other_spans(features, window, heard, self._guesses.pop(0), main))
        end = window["offset"] + window["duration"]
        self._last_language = next((lang for _, until, lang in spans if until >= end), None)
        if not spans:
            return super().second_pass(features, tokenizer, window, options, heard)
        segments = _outside(heard, [(start, end) for start, end, _ in spans])
        for start, end, language in spans:
            task = "transcribe" if language == "en" else "translate"
            other = Tokenizer(self.model.hf_tokenizer, True, task=task, language=language)
            piece = {"offset": start, "duration": end - start}
            found = self.decode(_cut(features, window, start, end), other, piece, options)
            for segment in found:
                # Only `seek` reaches the caller unused, and no window has a negative one.
                segment["seek"] = -1 - len(self.languages)
                self.languages[segment["seek"]] = language
            segments += found
        return sorted(segments, key=lambda segment: segment["start"])

    def _other_spans(
        self, features: np.ndarray, window: Window, heard: Heard, guess: Guess, main: str
    ) -> Iterator[tuple[float, float, str]]:
        """The start, the end and the language of each part that must be heard by itself."""
        start, end = window["offset"], window["offset"] + window["duration"]
        if window["duration"] < _SHORTEST_SECONDS:
            # Too short to tell by itself, so it can only go on in the language before it.
            if self._last_language and guess[main] < _DOUBTFUL:
                yield start, end, self._last_language
            return
        words = words_of(heard)
        # Told that it is English, Whisper may make up unsure words for other speech.
        gaps = wordless_spans(_sure(words) if main == "en" else words, window)
        language = _other_language(guess, main, _SURELY_FOREIGN)
        if language and gaps in ([], [(start, end)]):
            yield start, end, language
            return
        parts = gaps
        if (guess["en"] < _DOUBTFUL) == (main == "en"):
            cuts = [time for gap in gaps for time in gap] or [(start + end) / 2]
            parts = list(pairwise(sorted({start, *cuts, end})))
        languages = {}
        for first, last in parts:
            spoken = language
            if last - first >= _SHORTEST_SECONDS:
                edge = min((last - first - _SHORTEST_SECONDS) / 2, _EDGE_SECONDS)
                middle = _cut(features, window, first + edge, last - edge)
                [guess] = self._guess(self.model.encode(middle))
                bar = _LIKELY_FOREIGN if (first, last) in gaps else _SURELY_FOREIGN
                spoken = _other_language(guess, main, bar)
            languages[first, last] = spoken
        # Whisper may follow the other language, whatever it was told, and skip the main one.
        is_mixed = any(languages.values()) if main == "en" else bool(words)
        for part, spoken in languages.items():
            if spoken or (is_mixed and part in gaps):
                yield *part, spoken or main

    def _guess(self, encoded: Any) -> list[Guess]:
        rows = self.model.model.detect_language(encoded)
        return [{token.strip("<|>"): share for token, share in row} for row in rows]


def _other_language(guess: Guess, main: str, most_english: float) -> str | None:
    if main != "en":
        return "en" if guess["en"] > _SURELY_ENGLISH else None
    likeliest = max(guess, key=guess.__getitem__)
    is_sure = guess["en"] < most_english and guess[likeliest] > _LEAST_PROBABILITY
    return likeliest if is_sure else None


def _sure(words: list[Word]) -> list[Word]:
    """A made-up sentence may open with a likely word, so the next one counts too."""
    return [
        word
        for word, following in zip(words, [*words[1:], *words[-1:]], strict=True)
        if word["probability"] >= _SURE_WORD
        and (following["probability"] >= _SURE_WORD or word["word"].endswith((".", "!", "?")))
    ]


def _cut(features: np.ndarray, window: Window, start: float, end: float) -> np.ndarray:
    """A window of its own for a part of `features`, whose shape is (bands, 100 frames a second)."""
    first, last = (round(100 * (time - window["offset"])) for time in (start, end))
    part: np.ndarray = pad_or_trim(features[:, first:last])
    return part


def _outside(heard: Heard, spans: list[tuple[float, float]]) -> Heard:
    """A segment for each run of words that lies between `spans`."""
    segments = []
    edges = [-np.inf, *(time for span in spans for time in span), np.inf]
    for segment in heard:
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if words := [word for word in segment["words"] if start <= word["start"] < end]:
                text = "".join(word["word"] for word in words)
                times = {"start": words[0]["start"], "end": words[-1]["end"]}
                segments.append(segment | times | {"text": text, "words": words})
    return segments
