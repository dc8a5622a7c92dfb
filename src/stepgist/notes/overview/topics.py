"""Chooses a summary's topics among those that a search's candidates name and the notes hold."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from stepgist.notes.overview.checks import Evidence
from stepgist.notes.pointer.pointing import Note
from stepgist.transcripts.words import terms

_MOST_TOPICS = 4
# So many are named however they score.
_FEWEST_TOPICS = 2
_LEAST_SCORE = 0.2
# A topic gains nothing from more words of content than these.
_ENOUGH_TERMS = 6
_PRONOUN = re.compile(r"\b(?:it|them|that|this|these|those|him)\b")
# "Covers cut the onion" and "Covers the wall" read worse than "Covers cutting the onion".
_WELL_FORMED = re.compile(r"(?:how|why|not|never|\w+ing)\b")


def chosen_topics(lists: Sequence[Sequence[str]], lead: str, evidence: Evidence) -> dict[str, Note]:
    """The best topics with their notes, in the order spoken.

    Args:
        lists: Each candidate's topics.
        lead: The summary's first sentence, which no topic repeats.
        evidence: What the lesson supports.
    """
    held = [found for topics in lists for topic in topics for found in evidence.cited(topic)]
    notes, votes, subject = dict(held), Counter(topic for topic, _ in held), set(terms(lead))
    scores = {t: _score(t, notes[t], votes[t] / len(lists), subject) for t in notes}
    chosen: list[str] = []
    for topic in sorted(scores, key=lambda topic: -scores[topic]):
        is_wanted = len(chosen) < _FEWEST_TOPICS or scores[topic] > _LEAST_SCORE
        is_new = _adds_to(topic, lead) and all(
            _adds_to(topic, other) and _adds_to(other, topic) for other in chosen
        )
        if is_wanted and is_new and len(chosen) < _MOST_TOPICS:
            chosen.append(topic)
    return {topic: notes[topic] for topic in sorted(chosen, key=lambda t: notes[t].words.start)}


def _score(topic: str, note: Note, share: float, subject: set[str]) -> float:
    """The log-odds of a clear main point, for a topic that this `share` of the candidates names.

    The weights are a logistic regression on 959 model-labelled topics of held-out transcripts.
    """
    used = terms(topic)
    return (
        0.94 * math.log(min(len(used), _ENOUGH_TERMS) or 1)
        + 0.18 * note.score
        + 0.46 * bool(subject.intersection(used))
        + 0.17 * math.log(share)
        - 0.31 * math.log(len(note.text.split()))
        - 0.44 * bool(_PRONOUN.search(topic))
        - 0.46 * (not _WELL_FORMED.match(topic))
    )


def _adds_to(text: str, other: str) -> bool:
    used = set(terms(text))
    return len(used - set(terms(other))) > len(used) / 3
