"""Reads one line to the letter and the space, as a command must be."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

import cv2
import numpy as np

from stepgist.vision.screen.bars import Stem, stems_of
from stepgist.vision.screen.ink import WORD_GAP, Row
from stepgist.vision.screen.ocr import LINE_HEIGHT, Ocr

# Accents and descenders may lie this share of the row's height outside it.
_OVERHANG = 0.1
# The blank on either side of the text, in heights of the row.
_PADDING = 0.4
# Ink and background of a fainter line are spread over at least this many grey levels.
_LEAST_CONTRAST = 60
# In any font, a blank of this many characters' width is a space.
_SPACE_PITCHES = 0.95
# Characters of equal width lie within this many of their widths from an even grid.
_GRID_ERROR = 0.3
# Ink lies within this many characters' width of where its letter was read.
_LETTER_REACH = 1.0
# Where widths differ, the widest letter is this many times the mean.
_WIDEST_LETTER = 1.6
# Fewer characters fit any grid.
_FEWEST_ON_GRID = 6
_LOOKALIKES = frozenset("0Oo1lI")
# Only their size tells these from their small letters.
_CAPITALS_BY_SIZE = frozenset("COSUVWXZ")
# Small letters that neither rise nor pass for capitals.
_LOW_LETTERS = frozenset("aemnr")
# A capital rises more than this above them, in heights of the row.
_LEAST_RISE = 0.06
# The ink within this many heights of the row from a letter's column is its own.
_LETTER_CORE = 0.2
# What the recognizer makes of the sign |.
_BAR_READINGS = frozenset("|Il1!丨")
# The prior odds that such a character is a digit, a capital or a small letter like its neighbours.
_LIKE_NEIGHBOURS_ODDS = 20
# The same after a hyphen: -lh is a far likelier option than -1h.
_OPTION_ODDS = 500
# The recognizer was trained on print, and a keyboard gives the plain signs.
_PLAIN_SIGNS = str.maketrans("‘’“”–—−一∼", "''\"\"----~")


class Letter(NamedTuple):
    """A character at its `column` of the screen, and whether a space comes before it."""

    text: str
    column: float
    probability: float
    is_spaced: bool


def text_of(letters: Sequence[Letter]) -> str:
    return "".join(" " * letter.is_spaced + letter.text for letter in letters).strip()


def read_exactly(
    ocr: Ocr, strip: np.ndarray, band: slice, row: Row, stretch: float = 1
) -> list[Letter]:
    """The letters of a row, or none if some of its ink was passed over.

    Args:
        ocr: The recognizer.
        strip: The screen's pixels around the row, (height, width).
        band: The row's own pixels within the strip.
        row: Its ink, and the columns to read.
        stretch: Widens the letters, which gives a second opinion on the same picture.
    """
    height = len(row.ink)
    overhang, padding = round(_OVERHANG * height), round(_PADDING * height)
    crop = strip[max(band.start - overhang, 0) : band.stop + overhang, row.left : row.right]
    strength = np.abs(crop.astype(np.float32) - row.background)
    dark_on_white = 255 - strength * (255 / max(strength.max(), _LEAST_CONTRAST))
    padded = np.pad(dark_on_white, ((0, 0), (padding, padding)), constant_values=255)
    width = round(stretch * padded.shape[1] * LINE_HEIGHT / len(padded))
    scaled = cv2.resize(padded, (width, LINE_HEIGHT), interpolation=cv2.INTER_CUBIC).clip(0, 255)
    characters, letters = ocr.characters(scaled), []
    best = [" ", *(character.readings[0][0] for character in characters), " "]
    for place, character in enumerate(characters):
        before, read, after = best[place : place + 3]
        if not read.isspace():
            text, probability = _likeliest(character.readings, (before, after))
            column = row.left - padding + character.place * padded.shape[1]
            letters.append(Letter(text, column, probability, before.isspace()))
    is_inked = row.ink.max(axis=0)
    letters = _with_bars(_spaced(letters, is_inked, height), stems_of(row))
    letters = _with_capitals_checked(letters, row)
    return (
        letters
        if _explains(letters, row.left + np.flatnonzero(is_inked[row.left : row.right]))
        else []
    )


def _likeliest(readings: Sequence[tuple[str, float]], beside: Sequence[str]) -> tuple[str, float]:
    """Among capitals, a round shape is rather an O than a zero, and so on for 1, l and I."""
    kinds = {unicodedata.category(text[0]) for text in beside if text.isalnum()}
    odds = _OPTION_ODDS if beside[0] == "-" and kinds == {"Ll"} else _LIKE_NEIGHBOURS_ODDS
    weights: defaultdict[str, float] = defaultdict(float)
    for read, probability in readings:
        text = unicodedata.normalize("NFKC", read).translate(_PLAIN_SIGNS)
        is_favoured = text in _LOOKALIKES and kinds == {unicodedata.category(text)}
        is_in_doubt = readings[0][0] in _LOOKALIKES
        weights[text] += probability * (odds if is_favoured and is_in_doubt else 1)
    rest = max(1 - sum(probability for _, probability in readings), 0)
    text = max(weights, key=weights.__getitem__)
    return text, weights[text] / (sum(weights.values()) + rest)


def _spaced(letters: list[Letter], is_inked: np.ndarray, height: int) -> list[Letter]:
    """The recognizer is careless of spaces next to signs, so the blanks in the ink decide."""
    if len(letters) < 3:
        return letters
    columns = np.array([letter.column for letter in letters])
    blanks = np.array([_widest_blank(is_inked, *pair) for pair in pairwise(columns)])
    read = np.array([letter.is_spaced for letter in letters[1:]])
    spaces = read | (blanks >= max(_SPACE_PITCHES * _grid(columns, read)[0], WORD_GAP * height))
    pitch, error = _grid(columns, spaces)
    measured = blanks >= _SPACE_PITCHES * pitch
    # Only where all characters are equally wide does a narrow blank rule a space out.
    if len(letters) >= _FEWEST_ON_GRID and _grid(columns, measured)[1] < min(error, _GRID_ERROR):
        spaces = measured
    rest = zip(letters[1:], spaces.tolist(), strict=True)
    return [letters[0], *(letter._replace(is_spaced=space) for letter, space in rest)]


def _with_bars(letters: list[Letter], stems: Sequence[Stem]) -> list[Letter]:
    """Shape decides what is a |. Where it leaves doubt, the letter gets no probability."""
    columns, decided = np.array([letter.column for letter in letters]), list(letters)
    for place, letter in enumerate(letters):
        if letter.text not in _BAR_READINGS:
            continue
        near = [stem for stem in stems if np.abs(columns - stem.column).argmin() == place]
        hanging = [stem for stem in near if not stem.is_letter]
        is_alone = _stands_alone(letters, place)
        # Without serifs or a word around it, nothing tells I from l.
        is_bare_letter = is_alone and any(stem.is_letter for stem in near)
        if is_alone and len(hanging) == 1 and hanging[0].is_bar:
            decided[place] = letter._replace(text="|", probability=1)
        elif is_bare_letter or len(hanging) != letter.text.count("|"):
            decided[place] = letter._replace(probability=0)
    return decided


def _with_capitals_checked(letters: list[Letter], row: Row) -> list[Letter]:
    """A capital that is no taller than the small letters gets no probability: -W is not -w."""
    reach = round(_LETTER_CORE * len(row.ink))

    def top(letter: Letter) -> int:
        column = round(letter.column)
        return int(row.ink[:, max(column - reach, 0) : column + reach + 1].any(axis=1).argmax())

    low = [top(letter) for letter in letters if letter.text in _LOW_LETTERS]
    if not low:
        return letters
    lowest_capital = median_high(low) - _LEAST_RISE * len(row.ink)
    return [
        letter._replace(probability=0)
        if letter.text in _CAPITALS_BY_SIZE and top(letter) >= lowest_capital
        else letter
        for letter in letters
    ]


def _stands_alone(letters: Sequence[Letter], place: int) -> bool:
    """Whether only stems stand between two spaces there. Elsewhere, a bar may be the cursor."""
    starts = [n for n, letter in enumerate(letters) if n and letter.is_spaced]
    return any(
        start <= place < end and all(letter.text in _BAR_READINGS for letter in letters[start:end])
        for start, end in pairwise(starts)
    )


def _explains(letters: Sequence[Letter], inked: np.ndarray) -> bool:
    """Whether each of the `inked` columns is near a letter, as it is not if one was dropped."""
    if len(letters) < 3:
        return True
    columns = np.array([letter.column for letter in letters])
    pitch, error = _grid(columns, np.array([letter.is_spaced for letter in letters[1:]]))
    reach = _LETTER_REACH * pitch * (1 if error < _GRID_ERROR else _WIDEST_LETTER)
    return bool(np.abs(inked[:, None] - columns).min(axis=1).max() <= reach)


def _grid(columns: np.ndarray, spaces: np.ndarray) -> tuple[float, float]:
    """The width of a character, and by how many of those the worst one misses an even grid."""
    cells = np.append(0, np.cumsum(1 + spaces))
    pitch, offset = np.polyfit(cells, columns, 1)
    return pitch, np.abs(columns - offset - pitch * cells).max() / pitch


def _widest_blank(is_inked: np.ndarray, start: float, end: float) -> int:
    """The whole width of the widest blank whose middle lies between two columns."""
    inked = np.flatnonzero(is_inked)
    middles = (inked[1:] + inked[:-1]) / 2
    return int(np.diff(inked)[(start < middles) & (middles <= end)].max(initial=1)) - 1
