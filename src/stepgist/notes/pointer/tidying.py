"""Makes spoken words read as a note, by edits that leave their meaning as it is.

Filler goes, and "you want to cut it" becomes "cut it". No amount, condition or negation is touched.
"""

import re

from stepgist.notes.grammar import ACTIONS, CONDITION, MISTAKE, NEGATION
from stepgist.results import Kind


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_ACTIONS = "|".join([*sorted(ACTIONS), "do(?= (?:an?|another|the|some|two|three)\\b)"])
_MANNER = r"(?:just|simply|gently|slowly|carefully|lightly|first|always|also|now|then|quickly)"
_ACTION = (
    rf"(?=(?:{_MANNER} )*(?:{_ACTIONS})\b(?!')"
    r"(?! (?:over (?:how|some|what)|through (?:how|some|what)|you\b|a look|about)))"
)
_SUBJECT = r"(?:I|we|you)"
_GOING = r"(?:(?:'m|'re| am| are) (?:just |also |now |then |first )?(?:going to|gonna)|'ll| will)"
_WANT = r"(?:want to|wanna|need to|have to|got to|gotta)"
_SOFTLY = r"(?:just |really |definitely |simply )?"

_FILLERS = [
    (_pattern(r"(?:, |^|(?<!\d) )(?-i:[Uu]m+|[Uu]h+|[Ee]rm|[Hh]mm+)\b(?!-)(?:,|(?<=^..)\.)?"), ""),
    (_pattern(r"(?:, |^)(?:you know|I mean|like|you see|of course|as you can see),"), ""),
    (_pattern(r"(?:, |^| )(?:basically|actually|obviously|essentially)\b,?"), ""),
    (_pattern(r"\bgo ahead and "), ""),
    (_pattern(r"\b(the|to|and|at|we|of|it's|that's|you're|we're|I'm),? \1\b(?!')"), r"\1"),
    (_pattern(r"\b((?:you|we|I|it|this|that|the)(?:'\w+)?(?: \w+){1,3}),? \1\b(?!')"), r"\1"),
]
_HEDGE = _pattern(
    rf"(^|\b(?:to|just|you|and|I|we|gonna|can|then) )(?:kind of|sort of|kinda|sorta) {_ACTION}"
)
_OPENER = _pattern(
    r"^(?:(?:and|but|then|so(?! (?:that|long|much|many|far)\b)|now(?! that)|okay|alright"
    r"|all right|again(?! and)|anyway|yeah|oh)[,.]? "
    r"|(?:ok|well|right|again|once again|next|like I said),\s|[,-] "
    r"|(?:as you can see|(?:also |please )?(?:notice|note|recall) that"
    r"|you (?:can )?see that(?= (?:the|it|we|you)\b)),? )+"
)
_CLOSER = _pattern(r"(?:,? (?:okay|alright|all right)\?|, (?:okay|ok|right|alright|you know|so))$")
_PADDING = _pattern(
    rf"\bjust (?:{_ACTION}|(?=going to|gonna|want to|kind of))|\b(?:really|very),? (?=really|very)"
    r"|(?<=[a-z] )(?:really|definitely) (?=want|need|going)"
    r"|,? (?:and stuff like that|and stuff|or whatever)(?=,|$)"
)
_GESTURE = _pattern(r"(?:,? (?:just )?like so|(?:,|,? just) like (?:this|that))$")
# Not "and that's it", which may set a limit: "two drops and that's it".
_SIGN_OFF = _pattern(r",? and (?:that's all there is to it|there you have it|there (?:you|we) go)$")
# "What you want to do is", "the next thing I'm going to do is"
_PREAMBLE = _pattern(
    r"(?:what|all|the (?:next|first|last|second) thing(?: that)?) "
    rf"{_SUBJECT}{_GOING}? {_SOFTLY}(?:{_WANT} )?do"
    r"(?: (?:now|next|first|here|then|for this))?,? is,? "
    rf"(?:is,? )?(?:(?={_SUBJECT}\b)|(?:to )?{_ACTION})"
)
_CLAUSE = r"(?P<joint>^|[,;] |\b(?:and|then|so|now|first|next) )"
_ADVICE = _pattern(
    rf"{_CLAUSE}you{_GOING}? {_SOFTLY}(?P<kept>always |also |never |don't |do not )?"
    rf"{_SOFTLY}(?:want to|wanna) (?:just )?"
    rf"(?:{_ACTION}|(?=be (?:very )?(?:careful|sure)|(?:try|do|get|find|come|give|look|stay)\b))"
)
_INTENT = _pattern(
    rf"{_CLAUSE}(?:{_SUBJECT}{_GOING}(?: {_SOFTLY}{_WANT})?|{_SUBJECT} {_SOFTLY}{_WANT}|let's) "
    rf"(?:just )?{_ACTION}"
)
# With these, "you're going to cut" may foretell harm, and "I'm going to" may show what not to do.
_DOUBT = _pattern(rf"\b(?:yourself|too|otherwise|or else|accident\w*|people)\b|{MISTAKE.pattern}")
_SPEAKER = _pattern(r"\b(?:I|me|myself|mine|he|she|him|her|his)\b")


def tidy(spoken: str, kind: Kind) -> str:
    """`spoken` as a note of that kind: in sentence case, and without a final full stop."""
    text = _without_filler(spoken.replace("’", "'"))
    if kind != "point":
        text = _as_instruction(text, kind)
    return sentence_case(text)


def sentence_case(text: str) -> str:
    """A first word such as "ls" or "myList" is a name, and keeps its case."""
    text = re.sub(r"\bi(?='(?:m|ll|ve|d)\b)", "I", text)
    is_plain = re.match(r"(?=[a-z']*[aeiouy])[a-z'-]+(?:,| |$)", text)
    return text[0].upper() + text[1:] if is_plain else text


def _without_filler(text: str) -> str:
    for filler, replacement in _FILLERS:
        text = filler.sub(replacement, text).strip()
    text = _OPENER.sub("", _HEDGE.sub(r"\1", text))
    text = _CLOSER.sub("", text.rstrip(" .,;:!")).rstrip(" ,")
    # "Don't just pull" and "don't hold it like so" forbid neither pulling nor holding.
    if NEGATION.search(text) or MISTAKE.search(text):
        return text
    return _GESTURE.sub("", _SIGN_OFF.sub("", _PADDING.sub("", text)))


def _as_instruction(text: str, kind: Kind) -> str:
    text = _ADVICE.sub(_direct, text)
    if kind != "step" or _DOUBT.search(text):
        return text
    direct = text
    if found := _PREAMBLE.match(direct):
        direct = _ADVICE.sub(_direct, direct[found.end() :])
    direct = re.sub(rf"^[Jj]ust {_ACTION}", "", _INTENT.sub(_direct, direct))
    # Half a change of person would read as two people's work.
    if direct == text or _SPEAKER.search(direct):
        return text
    return re.sub(r"\b(?:my|our)\b(?= [a-z])", "your", direct)


def _direct(found: re.Match[str]) -> str:
    """The clause without its lead-in, unless it may be part of a condition or of a report."""
    before, joint = found.string[: found.start()], found["joint"]
    conditions = len(CONDITION.findall(before))
    is_main_clause = joint.startswith(",") and conditions == 1 and "," not in before
    # "If you push, you're going to bend it" foretells.
    if conditions and not (is_main_clause and re.search(_WANT, found[0])):
        return found[0]
    if re.search(r"\b(?:because|that|which|where|say|think|means?|since|maybe)\b", before, re.I):
        return found[0]
    return joint + (found.groupdict().get("kept") or "")
