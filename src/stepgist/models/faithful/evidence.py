"""What a transcript supports and forbids, going by its words."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from stepgist.models.faithful import numbers
from stepgist.words import terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_CLAUSE_END = re.compile(r"[.!?;:,](?:\s+|$)|\s(?=(?:but|because|then|so|or you|or it|as it)\b)")
NEGATION = re.compile(
    r"\b(?:not|never|no|nor|without|avoid\w*|instead of|rather than|cannot|dont)\b|n't\b", re.I
)
# These rule out no action: "don't forget to stir" says to stir.
_IDIOM = (
    r"(?!\s+(?:ever\s+|really\s+|even\s+)?(?:forget|worry|hesitate|know|think|mind|care|like|need"
    r"|have to|get me|give up|see|feel|expect|look at m|you\b|\w+ (?:afraid|scared|shy|discouraged)"
    r"|want (?!to\b)|\w+ing go))"
)
_FORBIDS = (
    r"(?:do not|don't|dont|never|avoid|(?:should|must)(?: not|n't| never)"
    r"|(?:be careful|be sure|make sure|take care|try|remember) (?:not|never) to)\b"
)
_PROHIBITION = re.compile(rf"\b{_FORBIDS}{_IDIOM}(?P<action>.*)", re.I)
# "I don't" and "you don't see it" describe. "You don't want to" and "make sure you don't" instruct.
_DESCRIPTION = re.compile(
    r"\b(?:I|we|they|(?<!sure )(?<!sure that )you) (?:\w+ly |just )?"
    r"(?:do not|don'?t)(?! (?:\w+ )?(?:want|wanna))|\bI (?:never|avoid|do not|don't)",
    re.I,
)
# Such a clause, like "If you come out too far", gives no instruction.
_CONDITION = re.compile(r"(?:if|when|because|otherwise)\b", re.I)
# A prohibition that opens its clause.
_WARNING = re.compile(
    rf"^(?:(?:and|but|so|also|please|just|now|make sure(?: that)?|you) )*"
    rf"(?P<order>{_FORBIDS}{_IDIOM} \w.*)",
    re.I,
)
# What is not done, said in any other way: "we made sure that we didn't cover it".
_NOT_DONE = re.compile(
    rf"\b(?:(?:do|does|did|would|should|must|can|ca|wo|will)(?: ?not|n't)|never|not to){_IDIOM} "
    r"(?:want to |wanna )?(?P<action>.*)",
    re.I,
)
_SUPPOSING = re.compile(r"\b(?:if|unless|when|until|why|whether)\b", re.I)
_INSTEAD = re.compile(r"\b(?:instead of|rather than|without) (.*)", re.I)
_KEEPING_OFF = re.compile(
    r"\b(?:keep\w* .*(?:away|off|from|out of)|prevent\w*|stop\w*|skip\w*)\b", re.I
)
_CAUTION = re.compile(rf"{NEGATION.pattern}|\b(?:if|mistake|wrong|bad|danger\w*|tend\w*)\b", re.I)
_ACTION_TERMS = 4
LIGHT_VERBS = frozenset(terms("use put apply add make take try ever any place give keep"))
_UNITS = frozenset(
    """second minute hour day week month year degree percent inch feet centimeter millimeter
    cup teaspoon tablespoon ounce pound gram milligram milliliter liter gallon volt""".split()
)


class Clause(NamedTuple):
    """`affirmed` are its terms before any negation."""

    text: str
    sentence: int
    terms: frozenset[str]
    affirmed: frozenset[str]

    @property
    def denied(self) -> frozenset[str]:
        """The terms of what it tells not to do."""
        found = _INSTEAD.search(self.text)
        return frozenset(terms(found[1])[:2] if found else forbidden(self.text)) - self.affirmed


def sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text.replace("’", "'"))


def clauses(text: str) -> list[Clause]:
    return [
        Clause(own, number, frozenset(terms(own)), frozenset(terms(NEGATION.split(own)[0])))
        for number, sentence in enumerate(sentences(text))
        for own in map(str.strip, _CLAUSE_END.split(sentence))
        if own
    ]


def forbidden(clause: str) -> list[str]:
    """The first terms of the action that a clause rules out."""
    found = _PROHIBITION.search(clause)
    return terms(found["action"])[:_ACTION_TERMS] if found and not describes(clause) else []


def describes(sentence: str) -> bool:
    return bool(_DESCRIPTION.search(sentence))


def warning(clause: str) -> str | None:
    """The clause from its "do not" on, if it is an order."""
    found = _WARNING.match(clause)
    if not (found and set(forbidden(clause)) - LIGHT_VERBS):
        return None
    order = re.sub(r"^(?:should|must)(?: not|n't)|^don'?t", "do not", found["order"], flags=re.I)
    return re.sub(r"^(?:should|must) |(?<=^do not )want to |(?<=^never )want to ", "", order)


def _not_done(clause: str) -> set[tuple[str, str]]:
    """The verb of what a clause says is not done, paired with each term that closely follows it."""
    found = _NOT_DONE.search(clause)
    if not found or _SUPPOSING.search(clause[: found.start()]):
        return set()
    action = terms(found["action"])[:_ACTION_TERMS]
    return {(action[0], term) for term in action[1:]}


class Evidence:
    """`shown` are texts from the picture. They vouch for words and numbers, and are not quoted."""

    def __init__(self, text: str, shown: Iterable[str] = ()) -> None:
        self.sentences, self.clauses = sentences(text), clauses(text)
        text = ". ".join([text, *shown])
        self.terms, self._numbers = frozenset(terms(text)), numbers.given(text)
        self._measures, self._letters = numbers.measures(text), re.sub(r"\W", "", text.lower())
        self._actions = [forbidden(own.text) for own in clauses(text) if warning(own.text)]
        self._not_done = {pair for own in self.clauses for pair in _not_done(own.text)}

    def unheard(self, text: str) -> set[str]:
        """Its terms that are not in the transcript, even as words run together."""
        new = {term for term in terms(text) if not term[0].isdigit()} - self.terms
        return {term for term in new if len(term) < 5 or term not in self._letters}

    def contradicts(self, text: str) -> bool:
        """Whether it has a number or a name of its own, or turns an instruction around."""
        names = re.findall(r"(?<=[a-z,] )[A-Z]\w+", text)
        return bool(
            numbers.stated(text) - self._numbers
            or any(map(self._has_another_unit, numbers.measures(text)))
            or self.unheard(" ".join(names))
            or any(map(self._is_reversed, sentences(text)))
        )

    def _has_another_unit(self, measure: tuple[object, str]) -> bool:
        said = {unit for value, unit in self._measures if value == measure[0]}
        return (
            measure[1] in _UNITS
            and bool(said)
            and said <= _UNITS - {measure[1]}
            and bool(self.unheard(measure[1]))
        )

    def _is_reversed(self, sentence: str) -> bool:
        for clause in clauses(sentence):
            if warning(clause.text):
                return self._is_only_advised(set(forbidden(clause.text)))
            # A negation may come last, or reach over the commas of a list.
            if NEGATION.search(clause.text):
                break
            is_order = not (_CONDITION.match(clause.text) or _KEEPING_OFF.search(clause.text))
            if is_order and (self._is_only_forbidden(clause) or self._is_only_not_done(clause)):
                return True
        return False

    def _is_only_advised(self, action: set[str]) -> bool:
        said = [self.sentences[c.sentence] for c in self.clauses if action <= c.terms]
        return len(action) > 1 and bool(said) and not any(map(_CAUTION.search, said))

    def _is_only_forbidden(self, clause: Clause) -> bool:
        # With "find the pink part" and "do not cut the pink part", to trim it is forbidden.
        verb = set(terms(clause.text.split()[0])) & self.terms
        for action in self._actions:
            telling = set(action) - LIGHT_VERBS
            shared = telling & clause.affirmed
            is_named = 3 * len(shared) >= 2 * len(telling)
            claim = shared | (verb if len(shared) > 1 and action[0] not in shared else set())
            if is_named and not any(claim <= own.affirmed for own in self.clauses):
                return True
        return False

    def _is_only_not_done(self, clause: Clause) -> bool:
        pairs = self._not_done.intersection(pairwise(terms(clause.text)))
        return any(not any(own.affirmed.issuperset(p) for own in self.clauses) for p in pairs)

    def closest(self, text: str) -> tuple[int, int]:
        """The sentence that shares the most terms with it, and how many."""
        wanted = set(terms(text))
        shared = [len(wanted.intersection(terms(sentence))) for sentence in self.sentences]
        return shared.index(max(shared)), max(shared)
