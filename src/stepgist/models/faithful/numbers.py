"""The amounts in a text, however they are written."""

import re
import unicodedata
from fractions import Fraction
from itertools import pairwise

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_SPELLED = {word: n for n, word in enumerate(_UNITS)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000, "million": 10**6}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "eighth": 8, "sixteenth": 16}
_LOOSE = {"a": 1, "an": 1, "once": 1, "both": 2, "couple": 2, "pair": 2, "twice": 2, "double": 2}
_TOKEN = re.compile(r"\d{1,12}/[1-9]\d{0,3}|\d{1,12}(?:\.\d{1,12})?|[a-z]+")
_SPELLED_NUMBER = re.compile(
    rf"\b(?:({'|'.join(_TENS)})[ -]({'|'.join(_UNITS[1:10])})|({'|'.join(_UNITS[2:] + _TENS)}))\b",
    re.IGNORECASE,
)


def as_digits(text: str) -> str:
    """With the numbers from 2 to 99 as digits, so that "twenty four" gives neither 20 nor 4."""
    return _SPELLED_NUMBER.sub(
        lambda found: str(sum(_SPELLED.get(word.lower(), 0) for word in found.groups(""))), text
    )


def _tokens(text: str) -> list[str]:
    text = re.sub(r"(?=[¼-¾⅐-⅞])", " ", as_digits(text))
    text = unicodedata.normalize("NFKC", text).replace("⁄", "/")
    return _TOKEN.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", text).lower())


def _value(token: str) -> Fraction | None:
    if token[0].isdigit():
        return Fraction(token)
    return Fraction(_SPELLED[token]) if token in _SPELLED else None


def stated(text: str) -> set[Fraction]:
    """The numbers that a text commits to. "One" is mostly a pronoun."""
    values = [None if token == "one" else _value(token) for token in _tokens(text)]
    mixed = {
        whole + part for whole, part in pairwise(values) if whole and part and part < 1 <= whole
    }
    return {value for value in values if value is not None} | mixed


def given(text: str) -> set[Fraction]:
    """Every number that the text could be read as giving: "three fifty" is 3, 50 and 350."""
    tokens = _tokens(text)
    found = {Fraction(_LOOSE[token]) for token in tokens if token in _LOOSE}
    found |= {Fraction(n) for n, word in enumerate(_ORDINALS, 1) if word in tokens}
    # The ways to read the number that has been spoken up to here.
    readings: set[Fraction] = set()
    for before, token in pairwise(["", *tokens]):
        value, part = _value(token), _PARTS.get(token.removesuffix("s"))
        if value is not None:
            sums = {r + value for r in readings if value < r}
            joined = {r * 10 ** len(str(value)) + value for r in readings if r < 100}
            points = {r + value / 10 for r in readings} if before == "point" else set()
            readings = {value} | set(sorted(sums | joined | points)[:8])
        elif token in _SCALES:
            readings = {r * _SCALES[token] for r in readings or {Fraction(1)}}
        elif part:
            share = Fraction(1, part)
            readings = {share, *(r * share for r in readings), *(r + share for r in readings)}
        # Captions often have "three in a half".
        elif token not in ("and", "in", "a", "point"):
            readings = set()
        found |= readings
    return found


def measures(text: str) -> set[tuple[Fraction, str]]:
    """Each stated number with the word after it."""
    pairs = ((_value(token), word) for token, word in pairwise(_tokens(text)) if token != "one")
    return {
        (value, re.sub("(?<=ch)es$|s$", "", word)) for value, word in pairs if value is not None
    }
