"""English words that decide what a sentence means, and must stay with what they govern."""

import re

NEGATION = re.compile(
    r"\b(?:not|never|no|nor|none|nothing|neither|without|avoid\w*|instead of|rather than|cannot"
    r"|dont|doesnt|cant|wont)\b|n['’]t\b",
    re.IGNORECASE,
)
CONDITION = re.compile(
    r"\b(?:if|unless|when|whenever|once|until|till|before|after|while|as (?:long|soon) as|in case"
    r"|except|only|suppose|let's say|assuming)\b",
    re.IGNORECASE,
)
# What follows is shown so that nobody does it.
MISTAKE = re.compile(
    r"\b(?:mistakes?|wrong|incorrect\w*|bad (?:way|habit|example)|not to do|tend to|tempt\w+)\b",
    re.IGNORECASE,
)
# These rule out no action: "don't forget to stir" says to stir.
_IDIOM = (
    r"(?! (?:ever |really |even )?(?:forget|worry|hesitate|know|think|mind|care|like|need|have\b"
    r"|get me|ask me|give up|see|seen|been|heard|feel|expect|you\b|want (?!to\b)"
    r"|\w+ (?:afraid|scared|shy|discouraged)))"
)
_PROHIBITION = re.compile(
    r"(?:^|[,;:.] |\b(?:but|so|please) )(?:(?:and|also|just|now|then) )*"
    r"(?:(?:you )?(?:do not|don't|never) (?:ever )?want to|do not|don't|never|avoid"
    r"|you (?:should|must)(?: not|n't| never)|(?:be careful|make sure|take care) not to"
    rf"|make sure (?:that )?you (?:do not|don't|never))\b{_IDIOM} \w",
    re.IGNORECASE,
)


def forbids(text: str) -> bool:
    """Whether a clause of `text` tells the listener not to do something."""
    return bool(_PROHIBITION.search(text.replace("’", "'")))


def governs(text: str) -> bool:
    """Whether words that follow `text` could change their meaning without it."""
    return any(pattern.search(text) for pattern in (NEGATION, CONDITION, MISTAKE))
