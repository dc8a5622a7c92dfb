import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepgist.transcripts.lines import Cutting, cut_lines, sentences

CUTTING = Cutting(likely=0.5, long_words=10, most_words=16)


@pytest.mark.parametrize(
    "expected",
    [
        ["Ask Dr. Lee first.", "Then stir."],
        ["Add 2 tbsp. of oil, e.g. olive oil.", "Is it hot?", 'Click "Save."'],
        ["Add salt, pepper, etc.", "Wait... and stir!"],
        ["open main.py and add 2.5 to it.", "then run it"],
    ],
)
def test_where_sentences_end(expected):
    assert sentences(" ".join(expected)) == expected


def test_raw_captions_are_cut_at_their_likely_ends():
    words = "sand the old wood first then wipe off all the dust".split()
    stops = np.array([0.9 if word == "first" else 0.1 for word in words])
    assert cut_lines(words, stops, CUTTING) == [range(5), range(5, 11)]


@given(st.lists(st.tuples(st.sampled_from(["a", "b,", "c."]), st.floats(0, 1)), max_size=80))
def test_lines_hold_every_word_once_and_are_never_too_long(tagged):
    words, stops = [word for word, _ in tagged], np.array([stop for _, stop in tagged])
    lines = cut_lines(words, stops, CUTTING)
    assert [place for line in lines for place in line] == list(range(len(words)))
    assert all(0 < len(line) <= CUTTING.most_words for line in lines)
