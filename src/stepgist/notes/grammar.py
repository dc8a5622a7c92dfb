"""English words that decide what a sentence means, and must stay with what they govern."""

import re

NEGATION = re.compile(
    r"\b(?:not|never|no|nor|none|nothing|neither|without|avoid\w*|instead of|rather than|cannot"
    r"|instead(?= \w+ing\b)|dont|doesnt|cant|wont)\b|n['’]t\b",
    re.IGNORECASE,
)
CONDITION = re.compile(
    r"\b(?:if|unless|when|whenever|once|until|till|before|after|while|as (?:long|soon) as|in case"
    r"|except|only|suppose|let's say|assuming)\b",
    re.IGNORECASE,
)
# What follows is shown so that nobody does it.
MISTAKE = re.compile(
    r"\b(?:mistakes?|wrong|incorrect\w*|bad (?:way|habit|example)|not to do|tend to|tempt\w+"
    r"|(?:most|many|lots? of) people (?:do|think|try|assume)|opposite (?:of what|thing))\b",
    re.IGNORECASE,
)
# What a listener can be told to do. "You're going to see" and "I'll show" are no instructions.
ACTIONS = frozenset(
    """
    add adjust align apply arrange attach bake beat begin bend blend boil breathe bring brush build
    call change check choose chop clean clear click close coat combine connect continue cook copy
    count cover create cross crush curl cut define delete deselect dice dip disable divide double
    double-click drag drain draw drill drizzle dry dump enable enter exhale extend fill finish
    flatten flip fold follow fry garnish glue go grab grate grind hang head heat highlight hit hold
    hook import inhale insert install keep kick knead lay lean leave let lift line load lock log
    loosen lower make mark mash massage measure melt mix move multiply name navigate open paint
    pass paste pat peel pick pin pinch place plant play plug pop position pour practice preheat
    press pull punch push put raise reach reduce relax release remove repeat replace rest return
    right-click rinse roll rotate rub run sand saute save scoop scrape screw scroll scrub season
    secure select separate serve set sew shake shift simmer sit slice slide smooth soak spin spray
    spread sprinkle squeeze stand start step stick stir straighten strain stretch subtract swing
    switch take tap tape test throw tie tighten toss trace transfer trim tuck turn twist type
    uncheck unscrew use wait walk wash whisk wipe work wrap write zoom
    """.split()
)
# Words that open a clause, that a clause cannot end in, and that it cannot start with.
JOINTS = frozenset("and then so now but next".split())
AWAITING = frozenset(
    """a an the your my our their and or but if when unless because than to of with into not never
    no avoid uncheck deselect disable enable select choose type press says called point
    dot""".split()
)
CONTINUING = frozenset("of than which box".split())
_JOINTS = r"(?:(?:and|but|so|now|then|okay|well),? )*"
_SUPPOSING = re.compile(
    rf"(?:^|(?<=, )){_JOINTS}(?:{CONDITION.pattern})|{_JOINTS}\b(?:if|unless)\b", re.IGNORECASE
)
_QUALIFIER = re.compile(
    r"(?:but|or|otherwise|though|although|however|for|about|at|not|without|next to)\b"
    rf"|{CONDITION.pattern}",
    re.IGNORECASE,
)
_SUBORDINATE = re.compile(r"(?:because|so that|next to|or|as|with|like)\b", re.IGNORECASE)
_PRONOUN = re.compile(
    rf"{_JOINTS}(?:(?:(?:when|if|as|once) you|to) do (?:that|this|so)|for (?:that|this)(?=,)|they"
    r"|(?:it|this|that|these|those)(?='| (?:is|are|will|can|has|have|\w+s)\b)|these|those"
    r"|\w+ (?:these|those|them)(?= (?:up|in|on|out|off|to|into|with|over)\b))\b"
    r"(?!(?:'s| is) (?:\w+ )?(?:\w+ (?:to|that)\b|a good idea))",
    re.IGNORECASE,
)
_SCENE = re.compile(rf"{_JOINTS}(?:if|when|unless|once|with|to) \S+ [^\s,]+", re.IGNORECASE)
_MAIN_CLAUSE = re.compile(
    r"(?<!\band)(?<!\bor)(?<!\bthat)(?<!\bif)(?<!\bwhen) (?:you|we|I|they|then|it'|it (?:is|will))"
    r"|, (?:just |simply )?(?:it|the|there|this|that's|your|do|don't|be|try|get"
    rf"|{'|'.join(sorted(ACTIONS))})\b",
    re.IGNORECASE,
)
_FRAGMENT = re.compile(
    r"(?:who|which|or|because|'cause|so that|instead[, -]+(?!of)|otherwise|unless"
    r"|but (?:only|not))\b",
    re.IGNORECASE,
)
# It has a subject of its own, so an earlier "not" does not reach it.
_NEW_CLAUSE = re.compile(
    rf"(?:but|so)\b|{_JOINTS}(?:I|we|you|they|it|this|that|there|let's)\b", re.IGNORECASE
)
# These rule out no action: "don't forget to stir" says to stir.
_IDIOM = (
    r"(?! (?:ever |really |even )?(?:forget|worry|hesitate|know|think|mind|care|like|need|have\b"
    r"|be surprised|say I|get me|ask me|give up|see|seen|been|heard|feel|expect|you\b|want (?!to\b)"
    r"|\w+ (?:afraid|scared|shy|discouraged)))"
)
_PROHIBITION = re.compile(
    r"(?:^|[,;:.] |\b(?:but|so|please) )(?:(?:and|also|just|now|then) )*"
    r"(?:(?:you )?(?:do not|don't|never) (?:ever )?want to|do not|don't|never|avoid"
    r"|you (?:should|must)(?: not|n't| never)|(?:be careful|make sure|take care) not to"
    rf"|make sure (?:that )?you (?:do not|don't|never))\b{_IDIOM} \w",
    re.IGNORECASE,
)
_DISOWNING = re.compile(
    r"(?:\b(?:avoid|never|not)|n't) (?:ever |want to |wanna |to |be )*(?:do|doing) (?:that|so)"
    r"\b(?=$|[,.;!]| (?:because|at all|either|since|as)\b)",
    re.IGNORECASE,
)


def disowns(text: str) -> bool:
    """Whether `text` advises against what was just said, as "Don't do that" does."""
    return bool(_DISOWNING.search(text.replace("’", "'")))


def forbids(text: str) -> bool:
    """Whether a clause of `text` tells the listener not to do something."""
    return bool(_PROHIBITION.search(text.replace("’", "'")))


def governs(clause: str, following: str) -> bool:
    """Whether `following`, in the same sentence, could mean something else without `clause`."""
    if _SUPPOSING.search(clause) or MISTAKE.search(clause) or _SUBORDINATE.match(following):
        return True
    return bool(NEGATION.search(clause)) and not _NEW_CLAUSE.match(following)


def is_qualified(clause: str, following: str) -> bool:
    """Whether `clause` could mean something else without `following`, in the same sentence."""
    is_open = _SUPPOSING.match(clause) and following.lower().split()[0] not in ("so", "now")
    return bool(is_open or lacks_main_clause(clause) or _QUALIFIER.match(following))


def lacks_main_clause(text: str) -> bool:
    """Whether `text` sets a scene, as "When it is dry" does, and says nothing of it."""
    text = text.replace("’", "'")
    found = _SCENE.match(text)
    return found is not None and not _MAIN_CLAUSE.search(text, found.end())


def is_fragment(text: str) -> bool:
    """Whether `text` only adds to the sentence before it, though a full stop parts them."""
    return bool(_FRAGMENT.match(text))


def refers_back(text: str) -> bool:
    """Whether `text` opens with a pronoun for something that was named before it."""
    return bool(_PRONOUN.match(text.replace("’", "'")))
