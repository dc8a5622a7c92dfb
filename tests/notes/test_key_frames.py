import numpy as np
import pytest

from stepgist.notes.key_frames import with_key_frames
from stepgist.results import Frames, Step

FRAMES = Frames(np.eye(4), np.array([1.0, 3, 9, 20]))


@pytest.mark.parametrize(
    ("start", "end", "text_features", "expected"),
    [
        (0, 10, np.array([[0, 0.5, 0.1, 0.9]]), 3),
        (0, 10, None, 5),
        (8, 14, np.ones((1, 4)), 11),
        (10, 14, np.ones((1, 4)), 12),
        (None, None, np.ones((1, 4)), None),
    ],
    ids=["likest in the span", "no text encoder", "only frame", "no frame", "untimed"],
)
def test_the_key_frame(start, end, text_features, expected):
    step = Step(start=start, end=end, text="Sand it")
    [step] = with_key_frames([step], FRAMES, lambda _: text_features)
    assert step.frame_time == expected
