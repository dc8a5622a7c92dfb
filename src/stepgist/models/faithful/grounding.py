"""How far a text strays from a transcript, word by word, for a search to steer by.

A small model seldom invents a word. It joins words that the speaker used far apart. So each word
is placed in the transcript, along the cheapest path, and a leap between neighbours has a cost.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from stepgist.models.faithful.evidence import LIGHT_VERBS, NEGATION, clauses
from stepgist.models.faithful.numbers import as_digits
from stepgist.words import is_start_of_function_word, terms

_TOKEN = re.compile(r"[^\W_]+(?:'t)?|[.!?;,](?!\d)")
_STOPS = frozenset(".!?;")
_JOINTS = frozenset(", and then by or but".split())
# In words of content. Within this reach of the last word, the next one costs nothing.
_BEHIND, _AHEAD = 2, 4
_WITHIN_SENTENCE, _LEAP = 0.4, 1.0
# After a joint a new instruction may begin, which the speaker mostly gives later.
_ONWARDS, _BACKWARDS = 0.15, 0.4
_UNHEARD, _NEGATION_LOST = 1.0, 2.0


class _Place(NamedTuple):
    order: int
    sentence: int
    is_denied: bool


class _Path(NamedTuple):
    """`costs` is what the text so far costs, for each place at which its last word may stand."""

    costs: dict[_Place | None, float]
    after_joint: bool = False
    has_negation: bool = False

    @property
    def cost(self) -> float:
        return min(self.costs.values())


class Grounding:
    """`shown` are texts from the picture, whose other words may stand anywhere."""

    def __init__(self, transcript: str, shown: Iterable[str] = ()) -> None:
        self._places: dict[str, list[_Place]] = {}
        spoken = ((c, term) for c in clauses(as_digits(transcript)) for term in terms(c.text))
        for index, (clause, term) in enumerate(spoken):
            place = _Place(index, clause.sentence, term in clause.denied)
            self._places.setdefault(term, []).append(place)
        pictured = {term for text in shown for c in clauses(text) for term in c.affirmed}
        self._free = LIGHT_VERBS | (pictured - set(self._places))
        self._path, self._begun = cache(self._follow), cache(self._terms_begun)

    def cost(self, text: str, *, is_whole: bool = True) -> float:
        """Of a text that is not whole, the last word may be only the start of one."""
        words = tuple(_TOKEN.findall(as_digits(text).lower().replace("’", "'")))
        cost = self._path(words).cost
        if is_whole or not text[-1:].isalnum():
            return cost
        before = self._path(words[:-1])
        if cost == before.cost or is_start_of_function_word(words[-1]):
            return before.cost
        return min([cost, *(self._step(before, term).cost for term in self._begun(words[-1]))])

    def _terms_begun(self, start: str) -> list[str]:
        # A stem loses its ending, so "chopp" is on its way to "chop".
        return [
            term
            for term in (*self._places, *self._free)
            if term.startswith(start) or (len(term) > 2 and term in (start[:-1], start[:-2]))
        ]

    def _follow(self, words: tuple[str, ...]) -> _Path:
        if not words:
            return _Path({None: 0})
        path, word = self._path(words[:-1]), words[-1]
        if word in _STOPS:
            return _Path({None: path.cost})
        if word in _JOINTS:
            return path._replace(after_joint=True)
        if NEGATION.search(word) or word in ("instead", "rather"):
            return path._replace(has_negation=True)
        return self._step(path, found[0]) if (found := terms(word)) else path

    def _step(self, path: _Path, term: str) -> _Path:
        if term not in self._places and term not in self._free:
            return path._replace(costs={p: cost + _UNHEARD for p, cost in path.costs.items()})
        costs = dict(path.costs) if term in self._free else {}
        # An amount belongs to what is said right beside it.
        weight = 2 if term[0].isdigit() else 1
        for place in self._places.get(term, ()):
            reached = min(
                cost + weight * _leap(last, place, path.after_joint)
                for last, cost in path.costs.items()
            )
            reached += _NEGATION_LOST * (place.is_denied and not path.has_negation)
            costs[place] = min(reached, costs.get(place, reached))
        return _Path(costs, path.after_joint and term in self._free, path.has_negation)


def _leap(last: _Place | None, place: _Place, after_joint: bool) -> float:
    # The speaker said it once, so twice is a stutter: "the tips of the tips".
    if last == place:
        return _LEAP
    if last is None or -_BEHIND <= place.order - last.order <= _AHEAD:
        return 0
    if after_joint:
        return _ONWARDS if place.order > last.order else _BACKWARDS
    return _WITHIN_SENTENCE if place.sentence == last.sentence else _LEAP
