import numpy as np
import pytest

from stepgist.vision.screen.exact_text import read_exactly, text_of
from stepgist.vision.screen.ink import row_of
from stepgist.vision.screen.ocr import Character, Ocr

HEIGHT, PITCH, BASELINE, PADDING = 24, 12, 18, 10
# Each shape's top, bottom and width in pixels. The one called ? hangs a little below the baseline.
SHAPES = {
    "x": (9, BASELINE, 10),
    "X": (4, BASELINE, 10),
    "|": (3, BASELINE + 4, 2),
    "I": (4, BASELINE, 2),
    "?": (4, BASELINE + 1, 2),
}


def read(shown, recognized):
    """The text and least probability where `shown` is drawn. A ~ is a character passed over."""
    strip = np.zeros((HEIGHT, PITCH * (len(shown) + 8)), np.uint8)
    for cell, shape in enumerate(shown):
        if shape in SHAPES:
            top, bottom, width = SHAPES[shape]
            left = cell * PITCH + (PITCH - width) // 2
            strip[top:bottom, left : left + width] = 255
    row = row_of(strip, 0, strip.shape[1])

    class Recognizer(Ocr):
        def characters(self, grey):
            width = row.right - row.left + 2 * PADDING
            return [
                Character(((cell + 0.5) * PITCH - row.left + PADDING) / width, [(text, 0.9)])
                for cell, text in enumerate(recognized)
                if text != "~"
            ]

    letters = read_exactly(Recognizer(), strip, slice(0, HEIGHT), row)
    return text_of(letters), min((letter.probability for letter in letters), default=0)


@pytest.mark.parametrize(
    ("shown", "recognized"),
    [
        ("xxx | xxx", "xxx I xxx"),
        ("xxx | xxx", "xxx l xxx"),
        ("xxx | xxx", "xxx 1 xxx"),
        ("xxx || xxx", "xxx Il xxx"),
        ("xxx|xxx", "xxx|xxx"),
        ("xxx Ixx", "xxx Ixx"),
    ],
)
def test_a_bar_is_told_from_a_letter_by_its_shape(shown, recognized):
    assert read(shown, recognized) == (shown, pytest.approx(0.9))


@pytest.mark.parametrize(
    ("shown", "recognized"),
    [
        ("xxx ? xxx", "xxx I xxx"),
        ("xxx I xxx", "xxx | xxx"),
        ("xxx I xxx", "xxx l xxx"),
        ("xxx|xxx", "xxxIxxx"),
        ("xxx || xxx", "xxx |~ xxx"),
    ],
)
def test_a_stem_in_doubt_has_no_probability(shown, recognized):
    assert read(shown, recognized)[1] == 0


@pytest.mark.parametrize(("shown", "probability"), [("xxx X", 0.9), ("xxx x", 0)])
def test_a_capital_must_be_taller_than_the_small_letters(shown, probability):
    assert read(shown, "man W") == ("man W", pytest.approx(probability))
