"""Makes a title and a summary of what passes the checks, from a search's candidates."""

import re
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from stepgist.notes.overview.checks import Evidence, listing, topics_of
from stepgist.notes.overview.digest import Digest
from stepgist.notes.overview.topics import chosen_topics
from stepgist.notes.pointer.pointing import Note
from stepgist.notes.pointer.tidying import sentence_case
from stepgist.notes.seq2seq.codec import Codec
from stepgist.notes.seq2seq.generator import Draft
from stepgist.transcripts.words import terms

_MOST_TITLE_WORDS = 12
# These are set against a candidate's agreement with the others, which is 0 to 1.
_COST_A_RANK = 0.03
_COST_A_MISJOIN = 0.15
_COST_A_REPEAT = 0.3
_LEAD_START = re.compile(r"^(?:(?:Shows|Explains) how to|Explains|Gives tips for) ")


class Overview(NamedTuple):
    """`lead` says what is taught, and `topics` are in the order spoken, with their notes."""

    title: str = ""
    lead: str = ""
    topics: Mapping[str, Note] = {}

    def summary(self, most_words: int) -> str:
        topics = list(self.topics)
        while topics and len(f"{self.lead} {listing(topics)}".split()) > most_words:
            topics.remove(max(topics, key=len))
        return f"{self.lead} {listing(topics)}".strip()


def evidence_of(digest: Digest, codec: Codec) -> Evidence:
    cues = codec.cues(digest.source)
    return Evidence(digest.source.speech or "", digest.notes, cues.seen + cues.read)


def subject_of(text: str) -> str:
    """A title, or a lead without its opening words and its full stop."""
    return _LEAD_START.sub("", text).rstrip(".")


def checked_overview(
    draft: Draft, evidence: Evidence, is_sure: Callable[[str], bool] = bool
) -> Overview:
    """`is_sure` is one more check for the title and the lead."""
    candidates = [topics_of(summary) for summary in draft.summaries]
    openings = [others for others, _ in candidates if others]
    leads = [others[0] for others in openings]
    subjects = [*draft.titles, *leads]
    first = _most_central(leads, subjects, evidence, is_sure)
    # The lead's subject is one more candidate for the title.
    best, *rest = draft.titles
    restated = sentence_case(subject_of(first))
    is_title = _LEAD_START.match(first) and len(restated.split()) <= _MOST_TITLE_WORDS
    titles = [best, restated if is_title else "", *rest]
    title = sentence_case(_most_central(titles, subjects, evidence, is_sure))
    further = next((others[1:] for others in openings if others[0] == first), [])
    lead = " ".join([first, *filter(evidence.supports, further)]) or (title and f"{title}.")
    lists = [topics for _, topics in candidates]
    return Overview(title, lead, chosen_topics(lists, lead, evidence))


def _most_central(
    candidates: Sequence[str],
    subjects: Sequence[str],
    evidence: Evidence,
    is_sure: Callable[[str], bool],
) -> str:
    """The supported candidate that agrees most with all `subjects` (minimum Bayes risk)."""
    others = [set(terms(subject_of(subject))) for subject in subjects]
    scores: dict[str, float] = {}
    for rank, text in enumerate(candidates):
        if evidence.supports(text) and is_sure(text):
            subject = subject_of(text)
            used = set(terms(subject))
            agreement = fmean(
                2 * len(used & other) / (len(used) + len(other) or 1) for other in others
            )
            cost = _COST_A_RANK * rank + _COST_A_MISJOIN * evidence.misjoins(subject)
            cost += _COST_A_REPEAT * (len(terms(subject)) - len(used))
            scores.setdefault(text, agreement - cost)
    return max(scores, key=scores.__getitem__, default="")
