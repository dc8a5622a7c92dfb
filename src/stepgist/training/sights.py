"""Gathers the names that a model can give to what its frames show."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from stepgist.datasets.examples import Example
from stepgist.models.cues import Sights
from stepgist.perception.perceiver import Perceiver
from stepgist.perception.sights import things

_MOST_SUBJECTS = 1000


def gather_sights(examples: Sequence[Example], perceiver: Perceiver, known: Sights) -> Sights:
    """`known`, everyday things, and the subjects that the titles of several videos share."""
    # A title's first word names the task.
    subjects = Counter(
        example.targets.get("title", "").partition(" ")[2]
        for example in examples
        if example.source.frames
    )
    shared = [name for name, count in subjects.most_common(_MOST_SUBJECTS) if name and count > 1]
    names = [name for name in dict.fromkeys([*shared, *things()]) if name not in known.names]
    if not (names and (found := perceiver.encode_sights(names))):
        return known
    vectors, bias = found
    if known.vectors is not None:
        vectors = np.concatenate([known.vectors, vectors])
    return Sights((*known.names, *names), vectors, bias)
