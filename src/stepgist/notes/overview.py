"""Makes a title and a summary of what passes the checks, from a search's candidates."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from stepgist.models.codec import Codec
from stepgist.models.writer import Draft
from stepgist.notes.checks import Evidence, listing, topics_of
from stepgist.notes.digest import Digest
from stepgist.words import terms

_ENOUGH_TOPICS = 4


class Overview(NamedTuple):
    """`lead` says what is taught, and `topics` are in the order spoken."""

    title: str = ""
    lead: str = ""
    topics: Sequence[str] = ()

    def summary(self, most_words: int) -> str:
        topics = list(self.topics)
        while topics and len(f"{self.lead} {listing(topics)}".split()) > most_words:
            topics.remove(max(topics, key=len))
        return f"{self.lead} {listing(topics)}".strip()


def evidence_of(digest: Digest, codec: Codec) -> Evidence:
    cues = codec.cues(digest.source)
    return Evidence(digest.source.speech or "", digest.notes, cues.seen + cues.read)


def checked_overview(draft: Draft, evidence: Evidence) -> Overview:
    title = next(filter(evidence.supports, draft.titles), "")
    candidates = [topics_of(summary) for summary in draft.summaries]
    leads = (others for others, _ in candidates if others and evidence.supports(others[0]))
    lead = " ".join(filter(evidence.supports, next(leads, [])))
    if title and not lead:
        lead = f"{title.rstrip('.')}."
    return Overview(title, lead, _cited_topics((t for _, t in candidates), lead, evidence))


def _cited_topics(lists: Iterable[Sequence[str]], lead: str, evidence: Evidence) -> list[str]:
    """The best candidate's topics that hold, made up from the others' if they are few."""
    places: dict[str, int] = {}
    told = [set(terms(lead))]
    for rank, topics in enumerate(lists):
        for topic, note in chain.from_iterable(map(evidence.cited, topics)):
            if rank and (len(places) >= _ENOUGH_TOPICS or note.words.start in places.values()):
                continue
            own = set(terms(topic))
            if all(len(own - other) > len(own) / 3 for other in told):
                places[topic] = note.words.start
                told.append(own)
    return sorted(places, key=places.__getitem__)
