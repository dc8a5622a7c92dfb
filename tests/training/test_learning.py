"""Tasks that cannot be solved from the transcript, which is the same for every record."""

from itertools import permutations

import numpy as np
import pytest
from builders import COLOURS, colour_clips, feature_manifest, tiny_settings

import stepgist


def learn(bart, folder, clips, **changes):
    manifest = feature_manifest(folder, clips)
    calm = {"backbone__dropout": 0, "fusion__dropout": 0, "temporal__dropout": 0}
    settings = tiny_settings(bart, **calm | changes)
    model = stepgist.train([manifest], folder / "model", preset="clipsum", settings=settings)
    return lambda frames: stepgist.evaluate([manifest], model, frames=frames).scores["rouge2"]


@pytest.mark.parametrize("rank", [0, 8], ids=["full", "lora"])
def test_learns_an_answer_that_is_only_in_the_frames(bart, tmp_path, rank):
    score = learn(bart, tmp_path, colour_clips(train=96), train__epochs=4, lora__rank=rank)
    assert score("true") == 100
    assert score("swapped") < 80
    assert score("none") < 80


def ordered_clips():
    """The same three frames in every clip: only their order tells the answer."""
    for split, copies in (("train", 20), ("validation", 1), ("test", 1)):
        for order in [*permutations(range(3))] * copies:
            yield split, np.eye(8)[list(order)], f"Paint it {list(COLOURS)[order[0]]}."


def test_learns_an_answer_that_is_only_in_the_order_of_frames(bart, tmp_path):
    score = learn(bart, tmp_path, ordered_clips(), train__epochs=10, train__batch_size=6)
    assert score("true") == 100
    assert score("swapped") < 90
