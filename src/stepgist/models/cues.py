"""What frames show and what the screen reads, as words that go before a transcript."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MOST_SEEN = 3
# As the encoder's own log-odds. On cooking videos, its first name is right one time in three at
# the lower bound, and at least two in three above the upper.
_PLAUSIBLE, _CLEAR = -4, -1
# Among many frames, one will look like anything. A name must fit this share of them.
_SHARE_OF_FRAMES = 1 / 12


class Cues(NamedTuple):
    """`seen` has the likeliest name first, and `is_clear` says that the encoder is sure of it."""

    seen: tuple[str, ...] = ()
    is_clear: bool = False
    read: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        clear, others = self.seen[: self.is_clear], self.seen[self.is_clear :]
        parts = {
            "Shown": ", ".join(clear),
            "Maybe": ", ".join(others),
            "Text": " / ".join(self.read),
        }
        return " ".join(f"{name}: {words}." for name, words in parts.items() if words)


@dataclass(frozen=True)
class Sights:
    """Names of things. A frame's features times a name's vector, plus `bias`, give its log-odds."""

    names: tuple[str, ...] = ()
    vectors: np.ndarray | None = None
    bias: float = 0

    def seen_in(self, features: np.ndarray) -> Cues:
        if self.vectors is None:
            return Cues()
        odds = np.sort(features @ self.vectors.T + self.bias, axis=0)
        odds = odds[-math.ceil(len(features) * _SHARE_OF_FRAMES)]
        best = [row for row in np.argsort(-odds)[:MOST_SEEN] if odds[row] >= _PLAUSIBLE]
        return Cues(tuple(self.names[row] for row in best), bool(odds.max() >= _CLEAR))
