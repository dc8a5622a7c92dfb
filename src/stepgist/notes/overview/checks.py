"""Holds a generated title and summary to the speech, and each topic to one note.

A small model seldom invents a word, but it joins words that the speaker used far apart, and it
drops a "not". So a topic's words must stand in one note, in order, and with that note's negation.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from stepgist.notes.grammar import CONDITION, MISTAKE, NEGATION
from stepgist.notes.pointer.pointing import Note
from stepgist.transcripts.lines import sentences
from stepgist.transcripts.words import terms

TOPICS_START = "Covers "
# These link a topic's words, or frame a subject, and claim nothing.
_LINKING = frozenset(terms("why avoiding using making getting having"))
_FRAMING = _LINKING | frozenset(terms("shows explains gives tips basics introduction overview"))
# A topic may skip so many words of content between two that it keeps.
_MOST_SKIPPED = 2
_MOST_ADDED_WORDS = 8
_CLAUSE_END = re.compile(r"[,;:?]| - | (?:and|but|so|because|then|which|or|like)\b")
_UNQUOTABLE = re.compile(
    r"\b(?:I|we|me|my|our|here|this|these|going to|gonna)\b|\b(?:the|an?|to|of|is)$"
)
_STATEMENT = re.compile(r"^(?:how|why|what|when)\b")
# What follows is an instruction.
_ADVISING = re.compile(
    r"(?:^|, |\b(?:always|(?:careful|important|remember|have|need|want) to"
    r"|sure(?: to| that)?(?: you(?:'re)?)?) )$",
    re.IGNORECASE,
)
# A topic that skips one of these joins two clauses.
_JOINT = re.compile(r"\b(?:because|but|so|then|when|if|until|unless|while|before|after|which)\b")
# A topic that skips one of these pairs the halves of two items: "Command D on a Mac, or Ctrl D on".
_SEPARATOR = re.compile(r"[,;:]| (?:and|or)\b")
_AMOUNT = re.compile(
    r"\d+|\b(?:half|quarter|third|two|three|four|five|six|seven|eight|nine|ten|twice|dozen)\b"
)
_KIND_OF_CLICK = re.compile(r"\b(?:right|middle|double|shift|control)[ -]click")
_BROKEN_OFF = re.compile(
    r"\b(?:a|an|the|and|or|but|of|your|until|then|to|is|are|with|for)$|[,.:(-]$"
)
# Raw captions have no full stop to end a negation.
_SCOPE_CHARACTERS = 50
_STUTTER = re.compile(r"\b(\w{3,}) (?:(?:and|with|or) )?\1\b", re.IGNORECASE)
_TOPIC_OPENER = re.compile(r"(?:not|how|why|what|when|\w+ing) ")
_TOKEN = re.compile(r"\w+(?:['’]\w+)?|[.;!?]")
# A negation reaches no further than these. "Don't forget to stir" denies nothing.
_SCOPE_END = re.compile(
    r"[.;!?]|\b(?:but|because|so|just|then|forget|and (?:we|you|I)|if [^,]+, (?=you|use))\b",
    re.IGNORECASE,
)


def topics_of(summary: str) -> tuple[list[str], list[str]]:
    """The sentences of `summary` that list no topics, and the topics of the one that does."""
    others, topics = [], []
    for sentence in sentences(summary):
        if sentence.startswith(TOPICS_START):
            listed = sentence.removeprefix(TOPICS_START).rstrip(".")
            topics += re.split(r", (?:and )?", listed)
        else:
            others.append(sentence)
    return others, topics


def listing(topics: Sequence[str]) -> str:
    """The sentence that names `topics`."""
    if len(topics) < 3:
        return f"{TOPICS_START}{' and '.join(topics)}." if topics else ""
    return f"{TOPICS_START}{', '.join(topics[:-1])}, and {topics[-1]}."


class Evidence:
    """What a lesson supports. `shown` are words from its pictures that fit its speech."""

    def __init__(self, speech: str, notes: Sequence[Note], shown: Iterable[str] = ()) -> None:
        self.speech, self.notes = speech, notes
        given = terms(" ".join([speech, *shown]))
        self._terms, self._pairs = frozenset(given) | _FRAMING, frozenset(pairwise(given))
        self._words = frozenset(_TOKEN.findall(speech.lower()))
        self._letters = re.sub(r"\W", "", speech.lower())

    def supports(self, text: str) -> bool:
        """Whether a title or an opening sentence has only words that were said or shown."""
        used = terms(text)
        # Captions split and join compounds freely: "turn table", "turntable".
        unheard = [t for t in used if t not in self._terms and not (t[4:] and t in self._letters)]
        is_clipped = any(map(self._is_clipped, _TOKEN.findall(text.lower())))
        is_broken = is_clipped or _BROKEN_OFF.search(text.removesuffix("."))
        is_garbled = is_broken or _STUTTER.search(text)
        subject = [term for term in used if term not in _FRAMING]
        return bool(subject) and not (unheard or is_garbled or self._is_reversed(text, subject))

    def says(self, text: str) -> bool:
        """Whether one sentence of the speech has the words of `text`, in order and close."""
        wanted = terms(text)
        return bool(wanted) and any(any(_spans(wanted, said)) for said in sentences(self.speech))

    def misjoins(self, text: str) -> int:
        """How many pairs of words, after the first, stand together here and not in the speech."""
        words = [terms(word) for word in text.split()[1:]]
        pairs = [(a[-1], b[0]) for a, b in pairwise(words) if a and b]
        return sum(pair not in self._pairs for pair in pairs)

    def _is_clipped(self, word: str) -> bool:
        """Whether it is only the stem of a word that was said: "charg" for "charge"."""
        return len(word) > 3 and word not in self._words and f"{word}e" in self._words

    def _is_reversed(self, text: str, subject: Sequence[str]) -> bool:
        """Whether the speaker says its first two terms together only to deny them."""
        if len(subject) < 2 or _is_denied(text):
            return False
        denials = [
            _is_denied(
                self.speech[max(start - _SCOPE_CHARACTERS, 0) : end], min(start, _SCOPE_CHARACTERS)
            )
            for start, end in _spans(subject[:2], self.speech)
        ]
        return bool(denials) and all(denials)

    def cited(self, topic: str) -> list[tuple[str, Note]]:
        """The topic with the note that holds it, or two topics that "and" joins with theirs.

        A topic that stops within its clause is given the rest of it.
        """
        if found := self._held(topic):
            return [found]
        for joint in re.finditer(r" and (?=\S+ )", topic):
            halves = topic[: joint.start()], topic[joint.end() :]
            held = [found for half in halves if (found := self._held(half))]
            if len(held) == 2 or (held and _TOPIC_OPENER.match(halves[1])):
                return held
        return []

    def _held(self, topic: str) -> tuple[str, Note] | None:
        wanted = [term for term in terms(NEGATION.sub(" ", topic)) if term not in _LINKING]
        if not wanted or _BROKEN_OFF.search(topic):
            return None
        for note in self.notes:
            for sentence, following in pairwise([*sentences(note.text), ""]):
                # What "instead" follows is the wrong way.
                if following.startswith("Instead") and not _is_denied(topic):
                    continue
                for start, end in _spans(wanted, sentence):
                    if note.kind == "warning" and _may_be_hazard(topic, sentence[:start]):
                        continue
                    is_right = _agrees(topic, sentence, start, end)
                    if is_right and (whole := _completed(topic, sentence[end:])):
                        return whole, note
        return None


def _may_be_hazard(topic: str, before: str) -> bool:
    """As a topic, "you can easily rip the pads off" would read as a thing to do."""
    return not (_is_denied(topic) or _STATEMENT.search(topic) or _ADVISING.search(before))


def _completed(topic: str, following: str) -> str | None:
    """`following` is what the note says after the topic's last term."""
    rest = _CLAUSE_END.split(following)[0].rstrip(" .!")
    if not terms(rest):
        return topic
    last = max(found.end() for found in _TOKEN.finditer(topic) if terms(found[0]))
    if len(rest.split()) <= _MOST_ADDED_WORDS and not _UNQUOTABLE.search(rest):
        return topic[:last] + rest
    # Half of what is denied or explained may say something else.
    return None if _STATEMENT.search(topic) or NEGATION.search(topic) else topic


def _spans(wanted: Sequence[str], sentence: str) -> Iterable[tuple[int, int]]:
    """The ranges of characters in which `sentence` has these terms in order, and close together."""
    said = [(term, found) for found in _TOKEN.finditer(sentence) for term in terms(found[0])]
    stems = [term for term, _ in said]
    for first in (place for place, term in enumerate(stems) if term == wanted[0]):
        last = first
        for term in wanted[1:]:
            if term not in (near := stems[last + 1 : last + 2 + _MOST_SKIPPED]):
                break
            last += 1 + near.index(term)
        else:
            yield said[first][1].start(), said[last][1].end()


def _is_denied(text: str, start: int = 0) -> bool:
    """Whether a negation reaches what `text` says from `start` on."""
    scope = _SCOPE_END.split(text[:start])[-1] + text[start:]
    return bool(NEGATION.search(scope) or MISTAKE.search(scope))


def _agrees(topic: str, sentence: str, start: int, end: int) -> bool:
    """Whether the topic is denied, or advised against, just where the speaker's words are."""
    if _is_denied(sentence[:end], start) != _is_denied(topic):
        return False
    if _skips_too_much(topic.lower(), sentence.lower(), start, end):
        return False
    # "If you pull the cord, it tears" does not say to pull it.
    clause = sentence[:start].rpartition(",")[2]
    is_supposed = re.search(r"\b(?:if|unless)\b", clause, re.IGNORECASE)
    return not is_supposed or bool(CONDITION.search(topic))


def _skips_too_much(topic: str, sentence: str, start: int, end: int) -> bool:
    """Whether the topic lacks a word of the speaker's that decides what the others mean."""
    said = sentence[start:end]
    if len(_SEPARATOR.findall(said)) > len(_SEPARATOR.findall(topic)):
        return True
    # "Command D on a Mac or Windows" has the separator, and skips what follows it.
    if (alternatives := _alternatives(said)) and alternatives != _alternatives(topic):
        return True
    if any(set(kind.findall(said)) - set(kind.findall(topic)) for kind in (_JOINT, _AMOUNT)):
        return True
    clicks = _KIND_OF_CLICK.finditer(sentence)
    return any(c.start() < start < c.end() for c in clicks) and not _KIND_OF_CLICK.search(topic)


def _alternatives(text: str) -> list[list[str]]:
    """The first term after each "or"."""
    return [terms(part)[:1] for part in text.split(" or ")[1:]]
