"""Chooses among a search's candidates by their support, and mends the one that it takes."""

import re
from collections.abc import Callable, Sequence

from stepgist.models.codec import split_steps
from stepgist.models.faithful.evidence import (
    Evidence,
    clauses,
    describes,
    forbidden,
    sentences,
    warning,
)
from stepgist.words import terms

# A candidate gives way to the next if that has fewer unheard words by more than this.
_WORDS_A_RANK = 2
_WORDS_A_CONTRADICTION = 10
_MOST_QUOTED_WORDS, _MOST_SUMMARY_WORDS = 24, 60
_MOST_ADDED_WARNINGS = 3
_BROKEN_OFF = re.compile(r"\b(?:a|an|the|and|or|but|of|your|until|then)$|[,(:-]$")
_OPENER = re.compile(r"^(?:(?:and|so|now(?! that)|then|okay|ok|well|next|but),? )+", re.IGNORECASE)
# It sets the scene, as "After a burn" does, and cannot stand alone.
_PREAMBLE = re.compile(r"(?:If|When|After|Before|To|For|Once) [^,]*$")
_MOST_TITLE_WORDS, _FEWEST_WORDS = 10, 8
# What is left of "bangers and mash" or "fried rice" once a word is gone.
_LOOSE_ENDS = re.compile(r"^(?:and|with|of) |(?:(?:^| )(?:and|with|of|\w{2,}[^e\W]ed))+$")


def summary_of(candidates: Sequence[str], evidence: Evidence) -> str:
    """Without what contradicts the transcript, and opening in the speaker's words if need be."""
    best = _best(candidates, evidence, sentences)
    first, *others = sentences(best)
    first = _with_heard_subject(first, evidence)
    lead = _sound_start(first, evidence) or _quote(first, evidence, _MOST_QUOTED_WORDS)
    kept = filter(None, [lead, *(_sound_start(other, evidence) for other in others)])
    return " ".join(kept) or _quote(best, evidence, _MOST_SUMMARY_WORDS)


def title_of(candidates: Sequence[str], summary: str, evidence: Evidence) -> str:
    """The first with ground in the transcript, or else the summary's opening."""
    for title in candidates:
        # The first word names the task, which speakers rarely do. A dish must be heard whole.
        unheard = len(evidence.unheard(title.partition(" ")[2]))
        allowed = 0 if title.startswith("Make ") else max(len(terms(title)) - 1, 0) // 2
        if unheard <= allowed and not evidence.contradicts(title):
            return title
    opening = re.split(r" by | with |[,.:;](?:\s|$)", summary)[0]
    is_title = len(opening.split()) <= _MOST_TITLE_WORDS and not _PREAMBLE.match(opening)
    return opening if is_title and opening != "Make it" else ""


def steps_of(candidates: Sequence[str], evidence: Evidence) -> list[str]:
    steps: list[str] = []
    for step in split_steps(_best(candidates, evidence, split_steps)):
        if evidence.contradicts(step) or _BROKEN_OFF.search(step) or _is_made_up(step, evidence):
            step = _quote(step, evidence, _MOST_QUOTED_WORDS).rstrip(".!")
        if step and not any(_words(step) == _words(earlier) for earlier in steps):
            steps.append(step)
    return _with_warnings(steps, evidence)


def _best(candidates: Sequence[str], evidence: Evidence, split: Callable[[str], list[str]]) -> str:
    costs = [
        _WORDS_A_RANK * rank
        + len(evidence.unheard(text))
        + _WORDS_A_CONTRADICTION * sum(map(evidence.contradicts, split(text)))
        for rank, text in enumerate(candidates)
    ]
    return candidates[costs.index(min(costs))]


def _with_heard_subject(sentence: str, evidence: Evidence) -> str:
    """Where the speaker names no dish, a model that learned from recipes guesses one."""
    if not (found := re.match(r"Make ([\w' -]{1,40}?)(?= by )", sentence)):
        return sentence
    heard = " ".join(word for word in found[1].split() if not evidence.unheard(word))
    if heard != found[1]:
        heard = _LOOSE_ENDS.sub("", heard)
    return f"Make {heard if terms(heard) else 'it'}{sentence[found.end() :]}"


def _sound_start(sentence: str, evidence: Evidence) -> str:
    """The sentence, or as many of its clauses as come before the fault."""
    while evidence.contradicts(sentence):
        if not (sentence := _without_last_clause(sentence)):
            return ""
    while _is_invented(sentence.rpartition(", ")[2], evidence) and (
        start := _without_last_clause(sentence)
    ):
        sentence = start
    if not _is_made_up(sentence, evidence):
        return sentence
    # Pictures can give the subject of a video whose method nobody tells.
    task = sentence.partition(" by ")[0]
    subject = task.partition(" ")[2]
    return f"{task.rstrip('.')}." if terms(subject) and not evidence.unheard(subject) else ""


def _without_last_clause(sentence: str) -> str:
    """Empty if what is left could not stand alone."""
    start = sentence.rpartition(", ")[0]
    return "" if len(start.split()) < _FEWEST_WORDS or _PREAMBLE.match(start) else f"{start}."


def _is_invented(clause: str, evidence: Evidence) -> bool:
    """One word of its own may be a paraphrase."""
    return len(evidence.unheard(clause)) > 1 and _is_made_up(clause, evidence)


def _is_made_up(text: str, evidence: Evidence) -> bool:
    return 2 * len(evidence.unheard(text)) > len(set(terms(text)))


def _quote(text: str, evidence: Evidence, most_words: int) -> str:
    """The speaker's sentence that `text` was drawn from, if there is a short one."""
    number, shared = evidence.closest(text)
    said = _OPENER.sub("", evidence.sentences[number])
    return _capitalised(said) if shared > 1 and len(said.split()) <= most_words else ""


def _with_warnings(steps: list[str], evidence: Evidence) -> list[str]:
    """The speaker's warnings that no step repeats become steps, where they were said."""
    places, added = [evidence.closest(step)[0] for step in steps], 0
    for clause in evidence.clauses:
        if not (order := warning(clause.text)) or added == _MOST_ADDED_WARNINGS:
            continue
        action = set(forbidden(clause.text))
        denied = (own.terms - own.affirmed for step in steps for own in clauses(step))
        is_told = any(len(action & own) >= min(len(action), 2) for own in denied)
        sentence = _OPENER.sub("", evidence.sentences[clause.sentence]).rstrip(".!")
        # A condition or a list belongs to the warning, so a short sentence is quoted whole.
        is_alone = sentence.lower().endswith(clause.text.lower()) and "," not in sentence
        text = order if is_alone and warning(sentence) else sentence
        if (
            not (is_told or "?" in text or describes(text))
            and len(text.split()) <= _MOST_QUOTED_WORDS
        ):
            place = sum(own <= clause.sentence for own in places)
            steps.insert(place, _capitalised(text))
            places.insert(place, clause.sentence)
            added += 1
    return steps


def _words(step: str) -> list[str]:
    words = re.findall(r"\w+", step.lower())
    return [word for word in words if word not in ("a", "an", "the", "your")]


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
