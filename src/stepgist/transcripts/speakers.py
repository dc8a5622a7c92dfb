"""Takes the speakers' names out of a transcript."""

import re
from collections.abc import Sequence

_ROLE = (
    r"(?i:(?:unknown )?speaker[ _]?\w{0,2}|announcer|audience|instructor|interviewer|lecturer"
    r"|moderator|narr?|narrator|presenter|professor|student|teacher|voice-?over)"
)
# ">>" and a dash mark a change of speaker.
_TURN = re.compile(
    rf"(?:>> ?(?!>)(?:[A-Z][A-Z. ]{{1,30}}: )?|- (?!\d))?(?:\[{_ROLE}\]:? ?|{_ROLE}: )?"
)
_LABEL = re.compile(r"([^\W\d][^:!?]{0,59}):(?:\s+|$)")
# Such a label is part of what is taught.
_HEADING = re.compile(
    r"\b(?:answer|careful|caution|chapter|danger|error|example|hint|important|input|lesson|note"
    r"|option|output|part|question|remember|result|rule|step|tip|warning)s?\b",
    re.IGNORECASE,
)
_PARTICLES = frozenset("al bin da de del der di du la le van von".split())
_MOST_NAME_WORDS = 6
_LABELLED_SHARE = 0.8


def is_name(text: str) -> bool:
    """Whether `text` could name a speaker: "Ana Lee", "Lee, Ana (Guest)" or "Speaker 2"."""
    words = [word for word in text.partition(" (")[0].split() if word not in _PARTICLES]
    return (
        0 < len(words) <= _MOST_NAME_WORDS
        and words[0][0].isalpha()
        and not any(word[0].islower() for word in words)
        and not text.endswith((".", ",", "!", "?"))
        and not _HEADING.search(text)
    )


def without_speakers(turns: Sequence[list[str]]) -> list[list[str]]:
    """`turns` holds the lines of each cue or paragraph.

    A name is a label that opens nearly every turn, as meeting tools write it. An odd
    "Windows: press F5" stays.
    """
    openings = [lines for lines in turns if lines]
    labels = _if_speakers([_label(lines[0]) for lines in openings])
    # Teams and Premiere Pro give the name a line of its own.
    names = _if_speakers([ls[0] if ls[1:] and is_name(ls[0]) else None for ls in openings])

    def spoken(line: str) -> str:
        if _label(line) in labels:
            line = line.partition(":")[2].strip()
        return _TURN.sub("", line, count=1)

    return [
        [spoken(line) for line in (lines[1:] if lines[1:] and lines[0] in names else lines)]
        for lines in turns
    ]


def _label(line: str) -> str | None:
    label = _LABEL.match(line)
    if not label or _HEADING.search(label[1]):
        return None
    # People also sign in as "ana" or "iPhone".
    return label[1] if is_name(label[1]) or len(label[1].split()) <= 2 else None


def _if_speakers(candidates: list[str | None]) -> set[str]:
    """Speakers come back, unlike the items of a list such as "Flour: 2 cups"."""
    found = [candidate for candidate in candidates if candidate]
    is_usual = len(found) >= _LABELLED_SHARE * len(candidates)
    return set(found) if is_usual and len(set(found)) <= len(found) * 2 / 3 else set()
