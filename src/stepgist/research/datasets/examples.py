"""Records made ready for a model: text, features and targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from stepgist.errors import InputError
from stepgist.notes.seq2seq.codec import Source
from stepgist.results import Frames, Kind, Rating
from stepgist.settings import Target

FrameChoice = Literal["true", "swapped", "none"]


class Citation(NamedTuple):
    """A reference note, and the places of the transcript's words that support it."""

    kind: Kind
    text: str
    words: range


@dataclass(frozen=True, slots=True)
class Example:
    """`notes` is None where nobody labelled any, and empty where nothing is worth noting.

    `steps` are the plain steps of a record without `notes`, which a pointer learns once cited.
    `ratings` and `turns` go by the places of words, and `turns` is None where nobody labelled any.
    """

    id: str
    source: Source
    targets: dict[Target, str]
    notes: Sequence[Citation] | None = None
    needs: Sequence[str] = ()
    steps: Sequence[str] = ()
    ratings: Sequence[tuple[Rating, range]] = ()
    turns: Sequence[int] | None = None

    def with_frames(self, frames: Frames | None) -> "Example":
        return replace(self, source=replace(self.source, frames=frames))


def choose_frames(clips: Sequence[Frames | None], choice: FrameChoice) -> list[Frames | None]:
    """From each record's `clips`, what it is shown: its own, none, or another record's."""
    if choice == "true":
        return list(clips)
    if choice == "none":
        return [None] * len(clips)
    donors = [row for row, clip in enumerate(clips) if clip]
    if len(donors) < 2:
        raise InputError("Swapping needs two records with frames. Add a manifest that has them.")
    # Shuffled first, as neighbours in a manifest often share a subject.
    rng = np.random.default_rng(0)
    ring = rng.permutation(donors).tolist()
    donor_of = dict(zip(ring, ring[1:] + ring[:1], strict=True))
    return [clips[donor_of.get(row, ring[row % len(ring)])] for row in range(len(clips))]
