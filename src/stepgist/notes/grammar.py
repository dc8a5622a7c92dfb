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
_JOINTS = r"(?:(?:and|but|so|now|then|okay|well),? )*"
_SUPPOSING = re.compile(
    rf"(?:^|(?<=, )){_JOINTS}(?:{CONDITION.pattern})|{_JOINTS}\b(?:if|unless)\b", re.IGNORECASE
)
_QUALIFIER = re.compile(
    r"(?:but|or|otherwise|though|although|however|for|about|at|not|without)\b"
    rf"|{CONDITION.pattern}",
    re.IGNORECASE,
)
# It has a subject of its own, so an earlier "not" does not reach it.
_NEW_CLAUSE = re.compile(
    rf"(?:but|so)\b|{_JOINTS}(?:I|we|you|they|it|this|that|there|let's)\b", re.IGNORECASE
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


def governs(clause: str, following: str) -> bool:
    """Whether `following`, in the same sentence, could mean something else without `clause`."""
    if _SUPPOSING.search(clause) or MISTAKE.search(clause):
        return True
    return bool(NEGATION.search(clause)) and not _NEW_CLAUSE.match(following)


def is_qualified(clause: str, following: str) -> bool:
    """Whether `clause` could mean something else without `following`, in the same sentence."""
    awaits_main_clause = _SUPPOSING.match(clause) and "," not in clause.rstrip(",")
    return bool(awaits_main_clause or _QUALIFIER.match(following))
